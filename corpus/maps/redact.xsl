<?xml version="1.0" encoding="UTF-8"?>
<!-- The identity template, with edits. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:b="urn:example:batch" xmlns:o="urn:example:orders" exclude-result-prefixes="b o">
  <xsl:template match="@*|node()">
    <xsl:copy><xsl:apply-templates select="@*|node()"/></xsl:copy>
  </xsl:template>
  <xsl:template match="o:Email"/>
  <xsl:template match="o:Order/@priority[. = 'low']"><xsl:attribute name="priority">normal</xsl:attribute></xsl:template>
  <xsl:template match="o:Customer/o:Name/text()"><xsl:value-of select="concat(substring(., 1, 1), '.')"/></xsl:template>
  <xsl:template match="o:Line[o:Quantity > 15]">
    <xsl:copy>
      <xsl:attribute name="bulk">true</xsl:attribute>
      <xsl:apply-templates select="@*|node()"/>
    </xsl:copy>
  </xsl:template>
</xsl:stylesheet>
