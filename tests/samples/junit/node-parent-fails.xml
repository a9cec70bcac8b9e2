<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="agent" time="0.022369" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="step one" time="0.001210" classname="test" file="/project/b.test.js"/>
	</testsuite>
	<testsuite name="suite" time="0.005535" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="x" time="0.000544" classname="test" file="/project/b.test.js"/>
	</testsuite>
	<!-- tests 3 -->
	<!-- suites 1 -->
	<!-- pass 2 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 0 -->
	<!-- duration_ms 2188.626501 -->
</testsuites>
