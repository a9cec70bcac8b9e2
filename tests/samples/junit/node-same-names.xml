<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="refunds" time="0.078115" disabled="0" errors="0" tests="2" failures="1" skipped="0" hostname="host">
		<testcase name="refuses" time="0.042312" classname="test" file="/project/a.test.js" failure="x">
			<failure type="testCodeFailure" message="x"></failure>
		</testcase>
		<testcase name="logs" time="0.000407" classname="test" file="/project/a.test.js"/>
	</testsuite>
	<testsuite name="emails" time="0.011499" disabled="0" errors="0" tests="2" failures="0" skipped="0" hostname="host">
		<testcase name="refuses" time="0.000538" classname="test" file="/project/a.test.js"/>
		<testcase name="logs" time="0.000250" classname="test" file="/project/a.test.js"/>
	</testsuite>
	<!-- tests 4 -->
	<!-- suites 2 -->
	<!-- pass 3 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 0 -->
	<!-- duration_ms 2107.393739 -->
</testsuites>
