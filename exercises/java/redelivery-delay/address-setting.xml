<!--
  The redelivery-delay exercise, as it would stand among the <address-settings> of Artemis's broker.xml.
  `lab station redelivery-delay` says how to check it.

  The promise that the check judges: An order outlasts an outage of 1.5 s, even if its worker also crashes
  once. It gets at most 5 attempts, its first retry comes within 250 ms, and no wait exceeds 2 s. Times are
  whole milliseconds, and the multiplier is from 1 to 1000.
-->
<address-setting match="lab.#">
  <!-- TODO: this gives up after 400 ms. Without <max-redelivery-delay>, the cap is ten times the delay. -->
  <max-delivery-attempts>3</max-delivery-attempts>
  <redelivery-delay>200</redelivery-delay>
  <redelivery-delay-multiplier>1.0</redelivery-delay-multiplier>
</address-setting>
