<?xml version="1.0" encoding="UTF-8"?>
<!-- Lookups in another file, by key and by predicate. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:b="urn:example:batch" xmlns:o="urn:example:orders" exclude-result-prefixes="b o">
  <xsl:key name="country" match="Country" use="@code"/>
  <xsl:variable name="table" select="document('countries.xml')"/>
  <xsl:template match="/">
    <Shipments>
      <xsl:for-each select="//o:Order">
        <xsl:variable name="code" select="o:Customer/o:Country"/>
        <Shipment order="{@id}" days="{$table/Countries/Service[@priority = current()/@priority]/@days}">
          <xsl:for-each select="$table">
            <To zone="{key('country', $code)/@zone}"><xsl:value-of select="key('country', $code)"/></To>
          </xsl:for-each>
          <Parcels><xsl:value-of select="count(.//o:Line)"/></Parcels>
        </Shipment>
      </xsl:for-each>
    </Shipments>
  </xsl:template>
</xsl:stylesheet>
