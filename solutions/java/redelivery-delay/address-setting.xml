<!-- The worked answer to the redelivery-delay exercise. -->
<address-setting match="lab.#">
  <!-- Attempts come at 0, 0.2, 0.8 and 2.0 s, which is past the outage; the fifth is for a crash. -->
  <max-delivery-attempts>5</max-delivery-attempts>
  <redelivery-delay>200</redelivery-delay>
  <redelivery-delay-multiplier>3.0</redelivery-delay-multiplier>
  <max-redelivery-delay>1200</max-redelivery-delay>
</address-setting>
