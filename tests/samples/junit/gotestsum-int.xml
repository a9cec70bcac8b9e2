<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="1" errors="0" time="5.018872">
	<testsuite tests="6" failures="1" time="4.274000" name="shop/a" timestamp="2026-12-29T14:58:30Z">
		<properties>
			<property name="go.version" value="go1.19.8 linux/amd64"></property>
		</properties>
		<testcase classname="shop/a" name="TestSlow" time="-0.000000">
			<failure message="Failed" type="">=== RUN   TestSlow&#xA;</failure>
		</testcase>
		<testcase classname="shop/a" name="TestAdds" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestTable/one" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestTable/two" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestTable" time="0.000000"></testcase>
		<testcase classname="shop/a" name="TestFlaky" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="1" failures="0" time="0.013000" name="shop/b" timestamp="2026-12-29T14:58:30Z">
		<properties>
			<property name="go.version" value="go1.19.8 linux/amd64"></property>
		</properties>
		<testcase classname="shop/b" name="TestAdds" time="0.000000"></testcase>
	</testsuite>
</testsuites>