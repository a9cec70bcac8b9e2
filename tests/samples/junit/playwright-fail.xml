<testsuites id="" name="" tests="8" failures="0" skipped="3" errors="1" time="3.565214">
<testsuite name="a.spec.js" timestamp="2026-12-29T14:58:55.130Z" hostname="desktop" tests="4" failures="0" skipped="1" time="0.008" errors="0">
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
<testcase name="last" classname="a.spec.js" time="0">
</testcase>
</testsuite>
<testsuite name="a.spec.js" timestamp="2026-12-29T14:58:55.130Z" hostname="phone" tests="4" failures="0" skipped="2" time="0.016" errors="1">
<testcase name="adds" classname="a.spec.js" time="0.012">
</testcase>
<testcase name="gpu" classname="a.spec.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
<testcase name="pays" classname="a.spec.js" time="0.004">
<system-out>
<![CDATA[
[[ATTACHMENT|../../test-results/a-pays-phone/error-context.md]]
]]>
</system-out>
<error message="wrong" type="Error">
<![CDATA[  [phone] › a.spec.js:3:1 › pays ───────────────────────────────────────────────────────────────────

    Error: wrong

      1 | const {test} = require("@playwright/test"); const M = process.env.MODE
      2 | test("adds", () => {}); test.skip("gpu", () => {})
    > 3 | test("pays", async ({}, i) => { if (M=="fail" && i.project.name=="phone") throw new Error("wrong"); if (M=="int") await new Promise(r => setTimeout(r, 25000)) })
        |                                                                                 ^
      4 | test("last", () => {})
      5 |

    Error Context: ../../test-results/a-pays-phone/error-context.md
]]>
</error>
</testcase>
<testcase name="last" classname="a.spec.js">
<skipped>
</skipped>
</testcase>
</testsuite>
</testsuites>
