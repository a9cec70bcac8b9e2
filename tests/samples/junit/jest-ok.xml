<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="7" failures="0" errors="0" time="0.798">
  <testsuite name="cart" errors="0" failures="0" skipped="1" timestamp="2026-12-29T14:58:37" time="0.429" tests="5">
    <testcase classname="cart adds" name="cart adds" time="0.003">
    </testcase>
    <testcase classname="cart totals" name="cart totals" time="0">
    </testcase>
    <testcase classname="cart totals" name="cart totals" time="0.001">
    </testcase>
    <testcase classname="cart totals" name="cart totals" time="0">
    </testcase>
    <testcase classname="cart gpu" name="cart gpu" time="0">
      <skipped/>
    </testcase>
    <testcase classname="cart later" name="cart later" time="0">
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-29T14:58:37" time="0.096" tests="1">
    <testcase classname=" pays" name=" pays" time="0.002">
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-29T14:58:37" time="0.08" tests="1">
    <testcase classname=" mails" name=" mails" time="0.001">
    </testcase>
  </testsuite>
</testsuites>