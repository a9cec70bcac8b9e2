<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="6" failures="2" errors="1" time="0.56">
  <testsuite name="cart" errors="0" failures="2" skipped="1" timestamp="2026-12-29T14:58:39" time="0.173" tests="5">
    <testcase classname="cart adds" name="cart adds" time="0.002">
    </testcase>
    <testcase classname="cart totals" name="cart totals" time="0">
    </testcase>
    <testcase classname="cart totals" name="cart totals" time="0.001">
      <failure>Error: wrong</failure>
    </testcase>
    <testcase classname="cart totals" name="cart totals" time="0.001">
      <failure>Error: wrong</failure>
    </testcase>
    <testcase classname="cart gpu" name="cart gpu" time="0">
      <skipped/>
    </testcase>
    <testcase classname="cart later" name="cart later" time="0">
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-29T14:58:40" time="0.085" tests="1">
    <testcase classname=" pays" name=" pays" time="0.001">
    </testcase>
    <testcase classname=" Test execution failure: could be caused by test hooks like &apos;afterAll&apos;." name=" Test execution failure: could be caused by test hooks like &apos;afterAll&apos;." time="0">
      <failure>(trimmed)</failure>
    </testcase>
  </testsuite>
  <testsuite name="mail.test.js" errors="1" failures="0" skipped="0" timestamp="1970-01-01T00:00:00" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="mail.test.js" time="0">
      <error>  ● Test suite failed to run

    Cannot find module &apos;./absent&apos; from &apos;mail.test.js&apos;
</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="mail.test.js" time="0">
      <failure>(trimmed)</failure>
    </testcase>
  </testsuite>
</testsuites>