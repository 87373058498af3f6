<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="xml" indent="yes"/>
  <!-- A property of the message goes to the parameter of the same name. -->
  <xsl:param name="BTS.ReceivePortName"/>

  <xsl:template match="/Order">
    <Invoice order="{@id}" channel="{$BTS.ReceivePortName}">
      <To><xsl:value-of select="Customer"/></To>
      <Due><xsl:value-of select="format-number(Total * 1.2, '0.00')"/></Due>
    </Invoice>
  </xsl:template>
</xsl:stylesheet>
