<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.213" tests="4" errors="0" skipped="1" failures="0">
  <properties>
    <property name="sun.java.command" value="/project/target/surefire/surefirebooter11145204766084013010.jar /project/target/surefire 2026-12-29T14-59-51_466-jvmRun1 surefire10395871541717106486tmp surefire_010370684319496570403tmp"/>
  </properties>
  <testcase name="totals" classname="shop.CartTest" time="0.005"/>
  <testcase name="gpu" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="adds" classname="shop.CartTest" time="0"/>
  <testcase name="flaky" classname="shop.CartTest" time="0.004"/>
</testsuite>