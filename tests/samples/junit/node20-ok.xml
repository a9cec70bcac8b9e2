<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="refunds" time="0.003556" disabled="0" errors="0" tests="4" failures="1" skipped="2" hostname="host">
		<testcase name="refuses" time="0.001038" classname="test"/>
		<testcase name="gpu" time="0.000134" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testcase name="later" time="0.000458" classname="test" failure="todo">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="todo">
[Error [ERR_TEST_FAILURE]: todo] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: [Error: todo] }
			</failure>
		</testcase>
		<testcase name="empty" time="0.000149" classname="test"/>
	</testsuite>
	<testsuite name="emails" time="0.000716" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="refuses" time="0.000248" classname="test"/>
	</testsuite>
	<testsuite name="agent" time="0.000714" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="step" time="0.000290" classname="test"/>
	</testsuite>
	<testcase name="top" time="0.000178" classname="test"/>
	<testcase name="top" time="0.002040" classname="test"/>
	<!-- tests 8 -->
	<!-- suites 3 -->
	<!-- pass 6 -->
	<!-- fail 0 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 253.185506 -->
</testsuites>
