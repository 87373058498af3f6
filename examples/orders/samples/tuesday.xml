<Batch>
  <Header><Sender>south</Sender></Header>
  <Order id="5"><Customer>Grace</Customer><Country>US</Country><Total>640</Total></Order>
  <Order id="6"><Customer>Hedy</Customer><Country>AT</Country></Order>
</Batch>
