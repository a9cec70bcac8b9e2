<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="5"
	failures="1"
	disabled="1"
	skipped="2"
	hostname=""
	time="0"
	timestamp="2026-12-29T15:16:22"
	>
	<testcase name="adds" classname="adds" time="0.00949999" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="totals" classname="totals" time="0.00885516" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="unbuilt" classname="unbuilt" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: ./absent</system-out>
	</testcase>
	<testcase name="gpu" classname="gpu" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="live" classname="live" time="0.00909724" status="notrun">
		<skipped message="SKIP_RETURN_CODE=1"/>
		<system-out></system-out>
	</testcase>
</testsuite>
