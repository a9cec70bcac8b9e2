<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="0" errors="1" time="0.361894">
	<testsuite tests="7" failures="0" time="0.003000" name="shop/a" timestamp="2026-12-29T14:58:35Z">
		<properties>
			<property name="go.version" value="go1.19.8 linux/amd64"></property>
		</properties>
		<testcase classname="shop/a" name="TestGpu" time="0.000000">
			<skipped message="=== RUN   TestGpu&#xA;    a_test.go:7: no GPU&#xA;--- SKIP: TestGpu (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="shop/a" name="TestAdds" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestTable/one" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestTable/two" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestTable" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestFlaky" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestSlow" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.000000" name="shop/c" timestamp="2026-12-29T14:58:35Z">
		<properties>
			<property name="go.version" value="go1.19.8 linux/amd64"></property>
		</properties>
	</testsuite>
</testsuites>