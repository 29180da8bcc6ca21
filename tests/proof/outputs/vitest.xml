<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="3" errors="0" time="0.010477585">
    <testsuite name="t/cart.test.js" timestamp="2026-12-31T18:12:25.794Z" hostname="vm" tests="4" failures="2" errors="0" skipped="1" time="0.010477585">
        <testcase classname="t/cart.test.js" name="cart &gt; adds" time="0.00056943">
        </testcase>
        <testcase classname="t/cart.test.js" name="cart &gt; taxes" time="0.005241872">
            <failure message="expected 10 to be 12 // Object.is equality" type="AssertionError">
AssertionError: expected 10 to be 12 // Object.is equality

- Expected
+ Received

- 12
+ 10

 ❯ t/cart.test.js:1:77
            </failure>
        </testcase>
        <testcase classname="t/cart.test.js" name="cart &gt; later" time="0">
            <skipped/>
        </testcase>
        <testcase classname="t/cart.test.js" name="cart &gt; raises" time="0.000453857">
            <failure message="Cannot read properties of null (reading &apos;a&apos;)" type="TypeError">
TypeError: Cannot read properties of null (reading &apos;a&apos;)
 ❯ t/cart.test.js:1:140
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="t/rates.test.js" timestamp="2026-12-31T18:12:25.798Z" hostname="vm" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="t/rates.test.js" name="t/rates.test.js" time="0">
            <failure message="Cannot find module &apos;./nothing&apos;
Require stack:
- /workspace/t/rates.test.js" type="Error">
Error: Cannot find module &apos;./nothing&apos;
Require stack:
- /workspace/t/rates.test.js
 ❯ t/rates.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;MODULE_NOT_FOUND&apos;, requireStack: [ &apos;/workspace/t/rates.test.js&apos; ] }
            </failure>
        </testcase>
    </testsuite>
</testsuites>
