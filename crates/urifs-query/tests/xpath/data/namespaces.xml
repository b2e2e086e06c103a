<a:root xmlns:a="urn:a" xmlns:b="urn:b" a:k="1" k="2">
  <a:item b:k="3">one</a:item>
  <b:item xmlns:c="urn:c"><c:leaf c:k="4">two</c:leaf><item>three</item></b:item>
  <group xmlns="urn:d" k="5"><entry>four</entry><a:item>five</a:item><plain xmlns=""><last>six</last></plain></group>
</a:root>
