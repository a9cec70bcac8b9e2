<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.481" tests="6" errors="0" skipped="1" failures="3">
  <properties>
    <property name="sun.java.command" value="/project/target/surefire/surefirebooter10353732943700197205.jar /project/target/surefire 2026-12-29T15-00-15_193-jvmRun1 surefire4974980429069428507tmp surefire_05017130575676597177tmp"/>
  </properties>
  <testcase name="totals" classname="shop.CartTest" time="0.079">
    <failure message="wrong" type="java.lang.AssertionError">java.lang.AssertionError: wrong
</failure>
    <rerunFailure message="wrong" type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError: wrong
</stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="gpu" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="adds" classname="shop.CartTest" time="0.001"/>
  <testcase name="flaky" classname="shop.CartTest" time="0">
    <flakyFailure message="first try" type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError: first try
</stackTrace>
    </flakyFailure>
  </testcase>
</testsuite>