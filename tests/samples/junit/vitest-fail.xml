<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="4" failures="2" errors="0" time="0.012418937">
    <testsuite name="a.test.js" timestamp="2026-12-29T14:59:09.679Z" hostname="host" tests="3" failures="1" errors="0" skipped="1" time="0.012418937">
        <testcase classname="a.test.js" name="adds" time="0.003732759">
        </testcase>
        <testcase classname="a.test.js" name="pay &gt; pays" time="0">
            <skipped/>
        </testcase>
        <testcase classname="a.test.js" name="pay" time="0.006406694">
            <failure message="no db" type="Error">
Error: no db
 ❯ a.test.js:2:72
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="b.test.js" timestamp="2026-12-29T14:59:09.689Z" hostname="host" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="b.test.js" name="b.test.js" time="0">
            <failure message="Cannot find module &apos;./absent.js&apos; imported from /project/b.test.js" type="Error">
Error: Cannot find module &apos;./absent.js&apos; imported from /project/b.test.js
 ❯ b.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
            </failure>
        </testcase>
    </testsuite>
</testsuites>
