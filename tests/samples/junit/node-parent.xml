<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="refunds" time="0.004778" disabled="0" errors="0" tests="4" failures="1" skipped="2" timestamp="2026-12-29T14:58:44.630Z" hostname="host">
		<testcase name="refuses" time="0.001433" classname="refunds" file="/project/a.test.js"/>
		<testcase name="gpu" time="0.000356" classname="refunds" file="/project/a.test.js">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testcase name="later" time="0.000505" classname="refunds" file="/project/a.test.js" failure="todo">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="todo">
[Error [ERR_TEST_FAILURE]: todo] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: [Error: todo] }
			</failure>
		</testcase>
		<testcase name="empty" time="0.000440" classname="refunds" file="/project/a.test.js"/>
	</testsuite>
	<testsuite name="emails" time="0.002974" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2026-12-29T14:58:44.633Z" hostname="host">
		<testcase name="refuses" time="0.000179" classname="emails" file="/project/a.test.js"/>
	</testsuite>
	<testsuite name="agent" time="0.001375" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2026-12-29T14:58:44.635Z" hostname="host">
		<testcase name="step" time="0.000622" classname="agent" file="/project/a.test.js"/>
	</testsuite>
	<testcase name="top" time="0.000282" classname="test" file="/project/a.test.js"/>
	<testcase name="top" time="0.004604" classname="test" file="/project/b.test.js"/>
	<!-- tests 8 -->
	<!-- suites 3 -->
	<!-- pass 5 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 593.519948 -->
</testsuites>
