<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.PayTest" time="0" tests="1" errors="1" skipped="0" failures="0">
  <properties>
    <property name="sun.java.command" value="/project/target/surefire/surefirebooter10353732943700197205.jar /project/target/surefire 2026-12-29T15-00-15_193-jvmRun1 surefire4974980429069428507tmp surefire_05017130575676597177tmp"/>
  </properties>
  <testcase name="shop.PayTest" classname="shop.PayTest" time="0">
    <error message="no db" type="java.lang.IllegalStateException">java.lang.IllegalStateException: no db
</error>
  </testcase>
</testsuite>