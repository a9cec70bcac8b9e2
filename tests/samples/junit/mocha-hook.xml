<testsuite name="Mocha Tests" tests="3" failures="0" errors="1" skipped="0" timestamp="Tue, 29 Dec 2026 14:58:42 GMT" time="0.002">
<testcase classname="cart" name="adds" file="/project/a.js" time="0"/>
<testcase classname="cart" name="totals" file="/project/a.js" time="0"/>
<testcase classname="cart" name="gpu" file="/project/a.js" time="0"><skipped/></testcase>
<testcase classname="pay" name="&#x22;before all&#x22; hook for &#x22;pays&#x22;" file="/project/a.js" time="0"><failure>no db
Error: no db</failure></testcase>
</testsuite>
