<?xml version="1.0" encoding="UTF-8"?>
<!-- Makes a part of a pain.001 file a message of its own: its counts and sums describe what it holds,
     and its ids are not those of any other part. Local names are matched, so any version will do. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:exsl="http://exslt.org/common" exclude-result-prefixes="exsl">
  <xsl:output encoding="UTF-8"/>

  <!-- The part's number, which xsluice supplies. -->
  <xsl:param name="batch" select="1"/>

  <xsl:template match="@* | node()">
    <xsl:copy><xsl:apply-templates select="@* | node()"/></xsl:copy>
  </xsl:template>

  <xsl:template match="*[local-name() = 'GrpHdr']/*[local-name() = 'MsgId']">
    <xsl:call-template name="id">
      <xsl:with-param name="suffix" select="concat('-', $batch)"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="*[local-name() = 'PmtInfId']">
    <xsl:call-template name="id">
      <xsl:with-param name="suffix">
        <xsl:value-of select="concat('-', $batch, '-')"/>
        <xsl:number count="*[local-name() = 'PmtInf']"/>
      </xsl:with-param>
    </xsl:call-template>
  </xsl:template>

  <!-- An id has at most 35 characters. A long one keeps its end, where serial numbers are. -->
  <xsl:template name="id">
    <xsl:param name="suffix"/>
    <xsl:variable name="id" select="concat(., $suffix)"/>
    <xsl:copy><xsl:value-of select="substring($id, string-length($id) - 34)"/></xsl:copy>
  </xsl:template>

  <!-- The group header speaks for every payment, and a payment for itself. -->
  <xsl:template match="*[local-name() = 'NbOfTxs' or local-name() = 'CtrlSum']">
    <xsl:variable name="payments" select="parent::*[local-name() = 'PmtInf']
        | parent::*[local-name() = 'GrpHdr']/following-sibling::*[local-name() = 'PmtInf']"/>
    <xsl:variable name="transfers" select="$payments/*[local-name() = 'CdtTrfTxInf']"/>
    <xsl:copy>
      <xsl:choose>
        <xsl:when test="not($payments)"><xsl:apply-templates/></xsl:when>
        <xsl:when test="local-name() = 'NbOfTxs'"><xsl:value-of select="count($transfers)"/></xsl:when>
        <xsl:otherwise>
          <xsl:call-template name="sum">
            <xsl:with-param name="amounts" select="$transfers/*[local-name() = 'Amt']//*[@Ccy]"/>
          </xsl:call-template>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:copy>
  </xsl:template>

  <!-- XPath adds in binary, so the units and the five decimals are each added as whole numbers. -->
  <xsl:template name="sum">
    <xsl:param name="amounts"/>
    <xsl:variable name="split">
      <xsl:for-each select="$amounts">
        <amount units="{floor(.)}"
                decimals="{substring(concat(substring-after(normalize-space(), '.'), '00000'), 1, 5)}"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="parts" select="exsl:node-set($split)/amount"/>
    <xsl:variable name="decimals" select="sum($parts/@decimals)"/>
    <xsl:value-of select="format-number(sum($parts/@units) + floor($decimals div 100000), '0')"/>
    <xsl:value-of select="substring(format-number($decimals mod 100000 div 100000, '0.00###'), 2)"/>
  </xsl:template>
</xsl:stylesheet>
