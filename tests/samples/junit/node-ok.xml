<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="refunds" time="0.004298" disabled="0" errors="0" tests="4" failures="1" skipped="2" timestamp="2026-12-29T14:58:43.107Z" hostname="host">
		<testcase name="refuses" time="0.001289" classname="refunds" file="/project/a.test.js"/>
		<testcase name="gpu" time="0.000278" classname="refunds" file="/project/a.test.js">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testcase name="later" time="0.000407" classname="refunds" file="/project/a.test.js" failure="todo">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="todo">
[Error [ERR_TEST_FAILURE]: todo] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: [Error: todo] }
			</failure>
		</testcase>
		<testcase name="empty" time="0.000323" classname="refunds" file="/project/a.test.js"/>
	</testsuite>
	<testsuite name="emails" time="0.006955" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2026-12-29T14:58:43.107Z" hostname="host">
		<testcase name="refuses" time="0.000183" classname="emails" file="/project/a.test.js"/>
	</testsuite>
	<testsuite name="agent" time="0.001981" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2026-12-29T14:58:43.113Z" hostname="host">
		<testcase name="step" time="0.000778" classname="agent" file="/project/a.test.js"/>
	</testsuite>
	<testcase name="top" time="0.000158" classname="test" file="/project/a.test.js"/>
	<testcase name="top" time="0.001817" classname="test" file="/project/b.test.js"/>
	<!-- tests 8 -->
	<!-- suites 3 -->
	<!-- pass 6 -->
	<!-- fail 0 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 447.905081 -->
</testsuites>
