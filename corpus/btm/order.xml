<o:Order xmlns:o="urn:shop" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" id="7">
  <Customer>Ada</Customer>
  <Due xsi:nil="true"/>
  <Line><Sku>bolt</Sku><Quantity>4</Quantity><Price>0.5</Price></Line>
  <Line><Sku>nut</Sku><Quantity>1</Quantity><Price>3</Price></Line>
  <Fee><Name>post</Name><Amount>6</Amount></Fee>
</o:Order>
