<?xml version="1.0" encoding="UTF-8"?>
<?style href="a.css"?>
<!-- before -->
<library name="Town" xml:lang="en">
  <shelf n="1">
    <book code="a" year="1999"><title>Tides</title><author>Ada</author><author>Bo</author><price>10</price></book>
    <!-- lent -->
    <book code="b" xml:lang="fr-CA" year="2005"><title>Été 😀</title><author>Bo</author><price> 7.5 </price></book>
    <?sort by year?>
    <book code="c" year="2005"><title>  Salt   and
	ash </title><price>-2</price><note>see <em>Tides</em> and <em>more <em>still</em></em>.</note></book>
  </shelf>
  <shelf n="2" xml:lang="DE">
    <box><box><book code="d" year="x"><title/><author>Cy</author><price>free</price></book></box><book code="e"><title>It's "it"</title><price>10.0</price></book></box>
  </shelf>
  <shelf n="3" xml:lang=""/>
  <words><div>6</div><mod>4</mod><and>1</and><or>0</or><text>t</text><node>n</node><a-b>3</a-b><a.b>2</a.b><größe>5</größe><?empty?></words>
</library>
<!-- after -->
