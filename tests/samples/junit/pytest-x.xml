<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="4" time="0.411" timestamp="2026-12-29T13:42:23.532903+00:00" hostname="host"><testcase classname="test_b" name="test_1" time="0.001" /><testcase classname="test_b" name="test_2" time="0.001" /><testcase classname="test_b" name="test_3" time="0.001" /><testcase classname="test_b" name="test_4" time="0.001"><failure message="assert False">&gt;   def test_4(): assert False
                  ^^^^^^^^^^^^
E   assert False

test_b.py:5: AssertionError</failure></testcase></testsuite></testsuites>