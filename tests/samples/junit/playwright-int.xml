<testsuites id="" name="" tests="8" failures="0" skipped="7" errors="0" time="7.2660990000000005">
<testsuite name="a.spec.js" timestamp="2026-12-29T14:59:00.493Z" hostname="desktop" tests="4" failures="0" skipped="3" time="5.021" errors="0">
<testcase name="adds" classname="a.spec.js" time="0.004">
</testcase>
<testcase name="gpu" classname="a.spec.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
<testcase name="pays" classname="a.spec.js">
<skipped>
</skipped>
</testcase>
<testcase name="last" classname="a.spec.js">
<skipped>
</skipped>
</testcase>
</testsuite>
<testsuite name="a.spec.js" timestamp="2026-12-29T14:59:00.493Z" hostname="phone" tests="4" failures="0" skipped="4" time="0" errors="0">
<testcase name="adds" classname="a.spec.js">
<skipped>
</skipped>
</testcase>
<testcase name="gpu" classname="a.spec.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
<testcase name="pays" classname="a.spec.js">
<skipped>
</skipped>
</testcase>
<testcase name="last" classname="a.spec.js">
<skipped>
</skipped>
</testcase>
</testsuite>
</testsuites>
