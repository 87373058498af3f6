<Batch>
  <Header><Sender>north</Sender></Header>
  <Order id="1"><Customer>Ada</Customer><Country>GB</Country><Total>120.50</Total></Order>
  <Order id="2"><Customer>Blaise</Customer><Country>FR</Country><Total>31000</Total></Order>
  <Order id="3"><Customer>Charles</Customer><Country>GB</Country><Total>78</Total></Order>
  <Order id="4"><Customer>Emmy</Customer><Country>DE</Country><Total>9400</Total></Order>
</Batch>
