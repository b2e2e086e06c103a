<?xml version="1.0"?>
<!DOCTYPE staff [
  <!-- no node -->
  <?no node?>
  <!ENTITY firm "Ash &amp; Oak">
  <!ENTITY sign "<by>&firm;</by>, &#169;">
  <!ENTITY % more "<!ENTITY late 'later'>">
  %more;
  <!ATTLIST person key ID #REQUIRED boss IDREF #IMPLIED peers IDREFS #IMPLIED role (lead|hand) "hand">
  <!ATTLIST memo kind CDATA #FIXED "plain">
]>
<staff>
  <person key="p1" role="lead" peers="  p3   p2 ">Ada</person>
  <person key="p2" boss="p1" at="&firm;">Bo</person>
  <person key="p3" boss="p2" at="a
b&#10;c">Cy</person>
  <desk id="d1" xml:id="d2">p2 p1</desk>
  <memo>From &firm; &lt;&#x1F600;&gt; &late;</memo>
  <memo>Yours &sign; 2001</memo>
  <code><![CDATA[a < b && ]]]]></code>
  <mixed>x<![CDATA[<y>]]>z</mixed>
</staff>
