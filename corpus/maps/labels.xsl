<?xml version="1.0" encoding="UTF-8"?>
<!-- Recursive string templates: replace, capitalise each word, and pad. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:b="urn:example:batch" xmlns:o="urn:example:orders" exclude-result-prefixes="b o">
  <xsl:template match="/"><Labels><xsl:apply-templates select="//o:Line"/></Labels></xsl:template>

  <xsl:template match="o:Line">
    <xsl:variable name="plain">
      <xsl:call-template name="replace">
        <xsl:with-param name="text" select="o:Description"/>
        <xsl:with-param name="from" select="'&amp;'"/>
        <xsl:with-param name="to" select="' and '"/>
      </xsl:call-template>
    </xsl:variable>
    <Label>
      <xsl:attribute name="count">
        <xsl:call-template name="pad"><xsl:with-param name="text" select="o:Quantity"/></xsl:call-template>
      </xsl:attribute>
      <xsl:call-template name="capitalise"><xsl:with-param name="text" select="$plain"/></xsl:call-template>
    </Label>
  </xsl:template>

  <xsl:template name="replace">
    <xsl:param name="text"/><xsl:param name="from"/><xsl:param name="to"/>
    <xsl:choose>
      <xsl:when test="contains($text, $from)">
        <xsl:value-of select="concat(substring-before($text, $from), $to)"/>
        <xsl:call-template name="replace">
          <xsl:with-param name="text" select="substring-after($text, $from)"/>
          <xsl:with-param name="from" select="$from"/>
          <xsl:with-param name="to" select="$to"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:otherwise><xsl:value-of select="$text"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:template name="capitalise">
    <xsl:param name="text"/>
    <xsl:if test="string-length($text) > 0">
      <xsl:value-of select="translate(substring($text, 1, 1), 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ')"/>
      <xsl:value-of select="substring(substring-before(concat($text, ' '), ' '), 2)"/>
      <xsl:call-template name="capitalise"><xsl:with-param name="text" select="substring-after($text, ' ')"/></xsl:call-template>
    </xsl:if>
  </xsl:template>

  <xsl:template name="pad">
    <xsl:param name="text"/>
    <xsl:choose>
      <xsl:when test="string-length($text) >= 5"><xsl:value-of select="$text"/></xsl:when>
      <xsl:otherwise>
        <xsl:call-template name="pad"><xsl:with-param name="text" select="concat('0', $text)"/></xsl:call-template>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>
