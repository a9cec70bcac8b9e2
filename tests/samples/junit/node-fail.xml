<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="refunds" time="0.007264" disabled="0" errors="0" tests="4" failures="2" skipped="2" timestamp="2026-12-29T14:58:43.714Z" hostname="host">
		<testcase name="refuses" time="0.004212" classname="refunds" file="/project/a.test.js" failure="x">
			<failure type="testCodeFailure" message="x">
[Error [ERR_TEST_FAILURE]: x] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: [Error: x] }
			</failure>
		</testcase>
		<testcase name="gpu" time="0.000357" classname="refunds" file="/project/a.test.js">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testcase name="later" time="0.000148" classname="refunds" file="/project/a.test.js" failure="todo">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="todo">
[Error [ERR_TEST_FAILURE]: todo] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: [Error: todo] }
			</failure>
		</testcase>
		<testcase name="empty" time="0.000482" classname="refunds" file="/project/a.test.js"/>
	</testsuite>
	<testsuite name="emails" time="0.000276" disabled="0" errors="0" tests="1" failures="1" skipped="0" timestamp="2026-12-29T14:58:43.725Z" hostname="host">
		<testcase name="refuses" time="0.000000" classname="emails" file="/project/a.test.js" failure="test did not finish before its parent and was cancelled">
			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
[Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="agent" time="0.006874" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2026-12-29T14:58:43.720Z" hostname="host">
		<testcase name="step" time="0.004425" classname="agent" file="/project/a.test.js"/>
	</testsuite>
	<testcase name="top" time="0.000718" classname="test" file="/project/a.test.js"/>
	<testcase name="top" time="0.001950" classname="test" file="/project/b.test.js"/>
	<!-- tests 8 -->
	<!-- suites 3 -->
	<!-- pass 4 -->
	<!-- fail 1 -->
	<!-- cancelled 1 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 510.701212 -->
</testsuites>
