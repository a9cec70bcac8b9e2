<testsuite name="Mocha Tests" tests="5" failures="0" errors="1" skipped="1" timestamp="Tue, 29 Dec 2026 14:58:41 GMT" time="0.003">
<testcase classname="cart" name="adds" file="/project/a.js" time="0"/>
<testcase classname="cart" name="totals" file="/project/a.js" time="0"><failure>wrong
Error: wrong</failure></testcase>
<testcase classname="cart" name="gpu" file="/project/a.js" time="0"><skipped/></testcase>
<testcase classname="pay" name="pays" file="/project/a.js" time="0"/>
<testcase classname="pay" name="refunds" file="/project/a.js" time="0"/>
</testsuite>
