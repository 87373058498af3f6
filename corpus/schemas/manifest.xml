<?xml version="1.0" encoding="UTF-8"?>
<m:Manifest xmlns:m="urn:example:manifests" xmlns="urn:example:parcels">
  <m:Depot>Leeds</m:Depot>
  <m:Items>
    <Parcel id="1"><Weight>2.5</Weight><Due>2025-03-01T09:00:00+01:00</Due><To><City>York</City></To></Parcel>
    <m:Sack service="air">
      <Parcel id="2" fragile="1"><Weight>31</Weight><Depot>Hull</Depot><To><City>Bath</City></To></Parcel>
      <m:Sack>
        <Parcel id="3"><Weight>100.0</Weight><Due>2025-03-01T08:30:00Z</Due><To><City>York</City></To></Parcel>
      </m:Sack>
      <m:Sack/>
      <Letter id="4"><Service/><Pickup>10:00:00+02:00</Pickup></Letter>
    </m:Sack>
    <m:Manifest>
      <m:Depot>Derby</m:Depot>
      <m:Items><Letter id="5"><Service>express</Service><Pickup>09:00:00Z</Pickup></Letter></m:Items>
    </m:Manifest>
    <Letter id="6"/>
  </m:Items>
</m:Manifest>
