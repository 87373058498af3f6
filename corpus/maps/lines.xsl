<?xml version="1.0" encoding="UTF-8"?>
<!-- Text output: a row per line, with separators between the rows. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:b="urn:example:batch" xmlns:o="urn:example:orders" exclude-result-prefixes="b o">
  <xsl:output method="text"/>
  <xsl:template match="/">
    <xsl:for-each select="b:Batch/b:Body/o:Order/o:Lines/o:Line">
      <xsl:value-of select="concat(/b:Batch/b:Header/b:Sender, ';', ancestor::o:Order/@id, ';', @sku, ';')"/>
      <xsl:value-of select="translate(normalize-space(o:Description), 'abcdefghijklmnopqrstuvwxyz;', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ,')"/>
      <xsl:text>;</xsl:text>
      <xsl:value-of select="format-number(o:Quantity * o:Price, '0.00')"/>
      <xsl:if test="position() != last()"><xsl:text>&#10;</xsl:text></xsl:if>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
