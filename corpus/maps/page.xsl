<?xml version="1.0" encoding="UTF-8"?>
<!-- Push-style templates with modes, to HTML. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:b="urn:example:batch" xmlns:o="urn:example:orders" exclude-result-prefixes="b o">
  <xsl:output method="html" indent="no" encoding="UTF-8"/>
  <xsl:strip-space elements="*"/>
  <xsl:template match="/"><html><body><xsl:apply-templates/></body></html></xsl:template>
  <xsl:template match="b:Header"><h1><xsl:apply-templates/></h1></xsl:template>
  <xsl:template match="o:Order">
    <div><xsl:apply-templates select="@*" mode="class"/><xsl:apply-templates/></div>
  </xsl:template>
  <xsl:template match="@priority" mode="class"><xsl:attribute name="class"><xsl:value-of select="."/></xsl:attribute></xsl:template>
  <xsl:template match="@*" mode="class"/>
  <xsl:template match="o:Date"><h2><xsl:apply-templates/></h2></xsl:template>
  <xsl:template match="o:Customer"><dl><xsl:apply-templates/></dl></xsl:template>
  <xsl:template match="o:Customer/*"><dt><xsl:value-of select="local-name()"/></dt><dd><xsl:apply-templates/></dd></xsl:template>
  <xsl:template match="o:Lines"><table><xsl:apply-templates/></table></xsl:template>
  <xsl:template match="o:Line"><tr><th><xsl:number/></th><xsl:apply-templates/></tr></xsl:template>
  <xsl:template match="o:Line/*"><td><xsl:apply-templates/></td></xsl:template>
  <xsl:template match="o:Total"><p><b><xsl:value-of select="format-number(., '#,##0.00')"/></b></p></xsl:template>
</xsl:stylesheet>
