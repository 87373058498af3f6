<?xml version="1.0" encoding="UTF-8"?>
<Countries>
  <Service priority="high" days="1"/>
  <Service priority="normal" days="3"/>
  <Service priority="low" days="7"/>
  <Country code="AT" zone="1">Austria</Country>
  <Country code="AU" zone="2">Australia</Country>
  <Country code="BE" zone="1">Belgium</Country>
  <Country code="BR" zone="2">Brazil</Country>
  <Country code="CA" zone="2">Canada</Country>
  <Country code="CH" zone="1">Switzerland</Country>
  <Country code="DE" zone="1">Germany</Country>
  <Country code="DK" zone="1">Denmark</Country>
  <Country code="ES" zone="1">Spain</Country>
  <Country code="FR" zone="1">France</Country>
  <Country code="GB" zone="1">United Kingdom</Country>
  <Country code="IN" zone="2">India</Country>
  <Country code="IT" zone="1">Italy</Country>
  <Country code="JP" zone="2">Japan</Country>
  <Country code="NL" zone="1">Netherlands</Country>
  <Country code="NO" zone="1">Norway</Country>
  <Country code="SE" zone="1">Sweden</Country>
  <Country code="US" zone="2">United States</Country>
</Countries>
