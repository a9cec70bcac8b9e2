<testsuites id="" name="" tests="8" failures="0" skipped="2" errors="0" time="2.6668939999999997">
<testsuite name="a.spec.js" timestamp="2026-12-29T14:58:50.845Z" hostname="desktop" tests="4" failures="0" skipped="1" time="0.004" errors="0">
<testcase name="adds" classname="a.spec.js" time="0.003">
</testcase>
<testcase name="gpu" classname="a.spec.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
<testcase name="pays" classname="a.spec.js" time="0.001">
</testcase>
<testcase name="last" classname="a.spec.js" time="0">
</testcase>
</testsuite>
<testsuite name="a.spec.js" timestamp="2026-12-29T14:58:50.845Z" hostname="phone" tests="4" failures="0" skipped="1" time="0.009" errors="0">
<testcase name="adds" classname="a.spec.js" time="0.007">
</testcase>
<testcase name="gpu" classname="a.spec.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
<testcase name="pays" classname="a.spec.js" time="0.001">
</testcase>
<testcase name="last" classname="a.spec.js" time="0.001">
</testcase>
</testsuite>
</testsuites>
