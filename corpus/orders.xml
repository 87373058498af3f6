<?xml version="1.0" encoding="UTF-8"?>
<b:Batch xmlns:b="urn:example:batch" xmlns="urn:example:orders">
  <b:Header><b:Sender>north</b:Sender></b:Header>
  <b:Body>
    <Order id="1" priority="low">
      <Date>2026-10-20</Date>
      <Customer>
        <Id>C4638</Id>
        <Name>que</Name>
        <Email>zutri@trirenpel.example</Email>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S16368">
          <Description>R&amp;D mika</Description>
          <Quantity>17</Quantity>
          <Price>116.52</Price>
        </Line>
        <Line sku="S57996">
          <Description>nebotrimar</Description>
          <Quantity>3</Quantity>
          <Price>581.10</Price>
        </Line>
        <Line sku="S61847">
          <Description>mizuul zustalo que ka</Description>
          <Quantity>9</Quantity>
          <Price>523.07</Price>
        </Line>
        <Line sku="S84471">
          <Description>otvor vorzu ulmarka zu ulstafi pelvormarfi</Description>
          <Quantity>5</Quantity>
          <Price>228.33</Price>
        </Line>
        <Line sku="S59059">
          <Description>mistapel loque sen lodasensta senot</Description>
          <Quantity>19</Quantity>
          <Price>194.71</Price>
        </Line>
      </Lines>
      <Total currency="EUR">13272.91</Total>
    </Order>
    <Order id="2" priority="low">
      <Date>2026-05-23</Date>
      <Customer>
        <Id>C2071</Id>
        <Name>fiul kafista</Name>
        <Email>triquequesen@fizulo.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S87004">
          <Description>bo ot mibo vorpel</Description>
          <Quantity>3</Quantity>
          <Price>344.41</Price>
        </Line>
      </Lines>
      <Total currency="EUR">1033.23</Total>
    </Order>
    <Order id="3" priority="normal">
      <Date>2026-07-13</Date>
      <Customer>
        <Id>C1808</Id>
        <Name>vorvorbosen</Name>
        <Email>renmibo@karenvor.example</Email>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S88261">
          <Description>sta</Description>
          <Quantity>9</Quantity>
          <Price>269.71</Price>
        </Line>
        <Line sku="S19014">
          <Description>sen vorvor ulzustamar bootlolo pelnevormi</Description>
          <Quantity>18</Quantity>
          <Price>406.71</Price>
        </Line>
        <Line sku="S84319">
          <Description>senot miquedatri</Description>
          <Quantity>6</Quantity>
          <Price>338.24</Price>
        </Line>
        <Line sku="S70004">
          <Description>pelbovorvor ot darenotda bostavor marbo</Description>
          <Quantity>1</Quantity>
          <Price>439.44</Price>
        </Line>
        <Line sku="S6294">
          <Description>quetriot</Description>
          <Quantity>17</Quantity>
          <Price>302.19</Price>
        </Line>
        <Line sku="S3390">
          <Description>fisen marquesenpel</Description>
          <Quantity>1</Quantity>
          <Price>122.04</Price>
        </Line>
      </Lines>
      <Total currency="EUR">17476.32</Total>
    </Order>
    <Order id="4" priority="high">
      <Date>2026-03-17</Date>
      <Customer>
        <Id>C1835</Id>
        <Name>zune neululpel</Name>
        <Email>sta@zutri.example</Email>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S10590">
          <Description>staque</Description>
          <Quantity>2</Quantity>
          <Price>523.88</Price>
        </Line>
        <Line sku="S86917">
          <Description>trizumi vor dabodapel trirenbo senototque dabootda</Description>
          <Quantity>6</Quantity>
          <Price>226.80</Price>
        </Line>
        <Line sku="S19794">
          <Description>bo ne marqueda midafi tripel</Description>
          <Quantity>1</Quantity>
          <Price>599.25</Price>
        </Line>
        <Line sku="S99567">
          <Description>otvormar fiquesen sta</Description>
          <Quantity>5</Quantity>
          <Price>396.62</Price>
        </Line>
      </Lines>
      <Total currency="EUR">4990.91</Total>
    </Order>
    <Order id="5" priority="normal">
      <Date>2026-05-01</Date>
      <Customer>
        <Id>C1100</Id>
        <Name>bo zumarlone</Name>
        <Email>peltrimar@zu.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S92148">
          <Description>&lt;5 mimarul</Description>
          <Quantity>1</Quantity>
          <Price>110.81</Price>
        </Line>
        <Line sku="S75173">
          <Description>ne</Description>
          <Quantity>13</Quantity>
          <Price>486.29</Price>
        </Line>
        <Line sku="S34201">
          <Description>mimimar lonezuka sen</Description>
          <Quantity>15</Quantity>
          <Price>68.27</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7456.63</Total>
    </Order>
    <Order id="6" priority="normal">
      <Date>2026-04-09</Date>
      <Customer>
        <Id>C1545</Id>
        <Name>stasta ka kabomi</Name>
        <Email>nemi@zukabo.example</Email>
        <Country>DE</Country>
      </Customer>
      <Lines>
        <Line sku="S21829">
          <Description>zuotsen renvor pelrenka</Description>
          <Quantity>7</Quantity>
          <Price>421.60</Price>
        </Line>
        <Line sku="S96784">
          <Description>ulka vorzuda nepeltritri otmistami</Description>
          <Quantity>3</Quantity>
          <Price>158.90</Price>
        </Line>
        <Line sku="S47623">
          <Description>vorzulotri mar senbo bokapel ulul</Description>
          <Quantity>1</Quantity>
          <Price>5.54</Price>
        </Line>
        <Line sku="S1658">
          <Description>pelfisensta pel senvor tri vortrimar</Description>
          <Quantity>5</Quantity>
          <Price>281.20</Price>
        </Line>
        <Line sku="S37590">
          <Description>nedami da stamarnemar neul trirentriot</Description>
          <Quantity>12</Quantity>
          <Price>113.99</Price>
        </Line>
        <Line sku="S83727">
          <Description>martritri kazuque tridavorpel marvortrika</Description>
          <Quantity>15</Quantity>
          <Price>102.38</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7743.02</Total>
    </Order>
    <Order id="7" priority="low">
      <Date>2026-01-22</Date>
      <Customer>
        <Id>C620</Id>
        <Name>renka queotvorda zu</Name>
        <Country>DE</Country>
      </Customer>
      <Lines>
        <Line sku="S9064">
          <Description>pelbo ot zuzulo vorquetri quepelquesta</Description>
          <Quantity>12</Quantity>
          <Price>264.72</Price>
        </Line>
        <Line sku="S90947">
          <Description>miul lomi bomi nefifi</Description>
          <Quantity>2</Quantity>
          <Price>78.82</Price>
        </Line>
        <Line sku="S37489">
          <Description>Müller fizubo</Description>
          <Quantity>14</Quantity>
          <Price>226.72</Price>
        </Line>
        <Line sku="S2378">
          <Description>quebobo fisenda</Description>
          <Quantity>7</Quantity>
          <Price>419.77</Price>
        </Line>
        <Line sku="S7245">
          <Description>marul rennepelbo lokapelpel renren</Description>
          <Quantity>14</Quantity>
          <Price>116.50</Price>
        </Line>
        <Line sku="S90910">
          <Description>nebo lozupel quefi marot</Description>
          <Quantity>9</Quantity>
          <Price>132.98</Price>
        </Line>
      </Lines>
      <Total currency="EUR">12274.57</Total>
    </Order>
    <Order id="8" priority="normal">
      <Date>2026-08-26</Date>
      <Customer>
        <Id>C3368</Id>
        <Name>marquesen</Name>
        <Country>BR</Country>
      </Customer>
      <Lines>
        <Line sku="S60944">
          <Description>tripel dafi marvor</Description>
          <Quantity>10</Quantity>
          <Price>137.81</Price>
        </Line>
        <Line sku="S3644">
          <Description>dafibo otbo pel</Description>
          <Quantity>17</Quantity>
          <Price>521.27</Price>
        </Line>
      </Lines>
      <Total currency="EUR">10239.69</Total>
    </Order>
    <Order id="9" priority="low">
      <Date>2026-05-21</Date>
      <Customer>
        <Id>C4383</Id>
        <Name>ulsenne</Name>
        <Email>minenezu@pelnefimar.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S95684">
          <Description>ne quelostamar nerenstaot</Description>
          <Quantity>7</Quantity>
          <Price>414.86</Price>
        </Line>
        <Line sku="S83713">
          <Description>kaquezu ulren que pelzulo ot</Description>
          <Quantity>16</Quantity>
          <Price>94.01</Price>
        </Line>
        <Line sku="S89762">
          <Description>ul vor vorka</Description>
          <Quantity>14</Quantity>
          <Price>135.13</Price>
        </Line>
      </Lines>
      <Total currency="EUR">6300.00</Total>
    </Order>
    <Order id="10" priority="high">
      <Date>2026-03-27</Date>
      <Customer>
        <Id>C2209</Id>
        <Name>ren</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S36205">
          <Description>renquesen kazuulda ulmi</Description>
          <Quantity>3</Quantity>
          <Price>458.68</Price>
        </Line>
        <Line sku="S804">
          <Description>ren zudalone</Description>
          <Quantity>16</Quantity>
          <Price>69.77</Price>
        </Line>
        <Line sku="S79431">
          <Description>lozu ul damar dada sen</Description>
          <Quantity>6</Quantity>
          <Price>578.68</Price>
        </Line>
        <Line sku="S75113">
          <Description>vor miqueot</Description>
          <Quantity>12</Quantity>
          <Price>277.31</Price>
        </Line>
        <Line sku="S91983">
          <Description>vorfi ka</Description>
          <Quantity>18</Quantity>
          <Price>413.43</Price>
        </Line>
        <Line sku="S96203">
          <Description>zuzu ululpel vornetri nesta sendastasen ulfimarzu</Description>
          <Quantity>17</Quantity>
          <Price>89.04</Price>
        </Line>
      </Lines>
      <Total currency="EUR">18247.58</Total>
    </Order>
    <Order id="11" priority="low">
      <Date>2026-04-24</Date>
      <Customer>
        <Id>C1605</Id>
        <Name>zuot</Name>
        <Email>vorulul@mimarfi.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S18854">
          <Description>fimirensta kabo</Description>
          <Quantity>2</Quantity>
          <Price>470.16</Price>
        </Line>
        <Line sku="S54709">
          <Description>marfiboque nelostaul dami</Description>
          <Quantity>12</Quantity>
          <Price>234.40</Price>
        </Line>
        <Line sku="S70296">
          <Description>zuot ka pelmi lotriquelo</Description>
          <Quantity>4</Quantity>
          <Price>122.14</Price>
        </Line>
        <Line sku="S55761">
          <Description>karenzu zu pelnemida ren ot bozuda</Description>
          <Quantity>11</Quantity>
          <Price>345.17</Price>
        </Line>
      </Lines>
      <Total currency="EUR">8038.55</Total>
    </Order>
    <Order id="12" priority="high">
      <Date>2026-06-26</Date>
      <Customer>
        <Id>C2525</Id>
        <Name>mifi sta queda</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S76253">
          <Description>tribo finebozu marpel</Description>
          <Quantity>4</Quantity>
          <Price>533.87</Price>
        </Line>
      </Lines>
      <Total currency="EUR">2135.48</Total>
    </Order>
    <Order id="13" priority="low">
      <Date>2026-12-12</Date>
      <Customer>
        <Id>C4453</Id>
        <Name>zupelot R&amp;D</Name>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S26448">
          <Description>stafizu kafiot misen</Description>
          <Quantity>5</Quantity>
          <Price>87.01</Price>
        </Line>
        <Line sku="S9301">
          <Description>otdaque &lt;5 sen renmi marfi ne</Description>
          <Quantity>2</Quantity>
          <Price>370.75</Price>
        </Line>
        <Line sku="S3552">
          <Description>zuque</Description>
          <Quantity>6</Quantity>
          <Price>152.80</Price>
        </Line>
        <Line sku="S99704">
          <Description>kanesenvor zufiotzu Москва lovorzu</Description>
          <Quantity>7</Quantity>
          <Price>319.31</Price>
        </Line>
        <Line sku="S26414">
          <Description>marotda mi renstasenbo staque</Description>
          <Quantity>18</Quantity>
          <Price>332.51</Price>
        </Line>
      </Lines>
      <Total currency="EUR">10313.70</Total>
    </Order>
    <Order id="14" priority="high">
      <Date>2026-07-11</Date>
      <Customer>
        <Id>C3624</Id>
        <Name>renfi</Name>
        <Email>marmar@bopel.example</Email>
        <Country>BR</Country>
      </Customer>
      <Lines>
        <Line sku="S2249">
          <Description>zumi</Description>
          <Quantity>9</Quantity>
          <Price>54.68</Price>
        </Line>
        <Line sku="S57378">
          <Description>sen rendapel kapel</Description>
          <Quantity>9</Quantity>
          <Price>108.26</Price>
        </Line>
      </Lines>
      <Total currency="EUR">1466.46</Total>
    </Order>
    <Order id="15" priority="low">
      <Date>2026-09-26</Date>
      <Customer>
        <Id>C520</Id>
        <Name>peltrinetri</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S6561">
          <Description>kalomi lopelka pelulzutri nekakavor</Description>
          <Quantity>13</Quantity>
          <Price>137.39</Price>
        </Line>
        <Line sku="S15504">
          <Description>lopel renne</Description>
          <Quantity>20</Quantity>
          <Price>484.11</Price>
        </Line>
      </Lines>
      <Total currency="EUR">11468.27</Total>
    </Order>
    <Order id="16" priority="high">
      <Date>2026-02-05</Date>
      <Customer>
        <Id>C470</Id>
        <Name>R&amp;D zuvor</Name>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S80577">
          <Description>dami boneda renfi</Description>
          <Quantity>5</Quantity>
          <Price>112.73</Price>
        </Line>
        <Line sku="S2099">
          <Description>otmi ot nemitri kaotne ot fimarkasta</Description>
          <Quantity>3</Quantity>
          <Price>419.71</Price>
        </Line>
        <Line sku="S17819">
          <Description>mifi ren ka marrenvorne</Description>
          <Quantity>16</Quantity>
          <Price>360.46</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7590.14</Total>
    </Order>
    <Order id="17" priority="high">
      <Date>2026-06-01</Date>
      <Customer>
        <Id>C4403</Id>
        <Name>nequemi naïve</Name>
        <Email>lo@statri.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S32406">
          <Description>dafi lobootvor queque que pel pel</Description>
          <Quantity>9</Quantity>
          <Price>382.18</Price>
        </Line>
        <Line sku="S77565">
          <Description>tristaquetri zuquemarbo davormibo</Description>
          <Quantity>8</Quantity>
          <Price>445.47</Price>
        </Line>
        <Line sku="S9672">
          <Description>da</Description>
          <Quantity>15</Quantity>
          <Price>304.80</Price>
        </Line>
        <Line sku="S65790">
          <Description>tri pel otsenul bozu vor boneloque</Description>
          <Quantity>10</Quantity>
          <Price>267.93</Price>
        </Line>
        <Line sku="S17499">
          <Description>lo renmi sta rentri ulvorka</Description>
          <Quantity>13</Quantity>
          <Price>149.05</Price>
        </Line>
        <Line sku="S96689">
          <Description>mipelnesta</Description>
          <Quantity>18</Quantity>
          <Price>533.67</Price>
        </Line>
      </Lines>
      <Total currency="EUR">25798.39</Total>
    </Order>
    <Order id="18" priority="high">
      <Date>2026-01-06</Date>
      <Customer>
        <Id>C3630</Id>
        <Name>ul</Name>
        <Email>ren@renka.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S59313">
          <Description>vor trifistavor senlobosen</Description>
          <Quantity>17</Quantity>
          <Price>372.90</Price>
        </Line>
        <Line sku="S60317">
          <Description>stasta staululvor bo vorneka</Description>
          <Quantity>11</Quantity>
          <Price>70.95</Price>
        </Line>
        <Line sku="S71776">
          <Description>stastatri trilosenmar sensen</Description>
          <Quantity>14</Quantity>
          <Price>113.74</Price>
        </Line>
        <Line sku="S66512">
          <Description>sen da sta</Description>
          <Quantity>16</Quantity>
          <Price>442.72</Price>
        </Line>
        <Line sku="S52831">
          <Description>nefine dakapelque triot</Description>
          <Quantity>1</Quantity>
          <Price>351.10</Price>
        </Line>
      </Lines>
      <Total currency="EUR">16146.73</Total>
    </Order>
    <Order id="19" priority="high">
      <Date>2026-12-20</Date>
      <Customer>
        <Id>C3786</Id>
        <Name>ot zudaque</Name>
        <Email>trilo@vormar.example</Email>
        <Country>JP</Country>
      </Customer>
      <Lines>
        <Line sku="S24609">
          <Description>firen vormarvorvor pelzuda</Description>
          <Quantity>10</Quantity>
          <Price>459.55</Price>
        </Line>
        <Line sku="S61005">
          <Description>senvorloot mi pelmar mi mar pelmar</Description>
          <Quantity>16</Quantity>
          <Price>383.86</Price>
        </Line>
        <Line sku="S38509">
          <Description>fiotot 東京</Description>
          <Quantity>15</Quantity>
          <Price>134.37</Price>
        </Line>
        <Line sku="S68636">
          <Description>rentri queneullo bo queulzuren</Description>
          <Quantity>9</Quantity>
          <Price>508.11</Price>
        </Line>
      </Lines>
      <Total currency="EUR">17325.80</Total>
    </Order>
    <Order id="20" priority="high">
      <Date>2026-07-16</Date>
      <Customer>
        <Id>C4073</Id>
        <Name>dasenlo fivor otlobo</Name>
        <Country>IN</Country>
      </Customer>
      <Lines>
        <Line sku="S28925">
          <Description>kafirensen stadasen kanetri otsta</Description>
          <Quantity>7</Quantity>
          <Price>183.55</Price>
        </Line>
        <Line sku="S79846">
          <Description>filolosta senul</Description>
          <Quantity>3</Quantity>
          <Price>181.64</Price>
        </Line>
        <Line sku="S97452">
          <Description>otzuullo</Description>
          <Quantity>17</Quantity>
          <Price>335.46</Price>
        </Line>
        <Line sku="S51731">
          <Description>vorzu stalo lo</Description>
          <Quantity>7</Quantity>
          <Price>281.55</Price>
        </Line>
        <Line sku="S23641">
          <Description>trimi renka ul vor mi ulrenne</Description>
          <Quantity>12</Quantity>
          <Price>163.45</Price>
        </Line>
      </Lines>
      <Total currency="EUR">11464.84</Total>
    </Order>
    <Order id="21" priority="low">
      <Date>2026-07-25</Date>
      <Customer>
        <Id>C1040</Id>
        <Name>nerenvor</Name>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S67431">
          <Description>zusenloka fiullo stamivorsen ulneka</Description>
          <Quantity>20</Quantity>
          <Price>361.60</Price>
        </Line>
        <Line sku="S72974">
          <Description>Łódź ren mimar tri</Description>
          <Quantity>7</Quantity>
          <Price>23.31</Price>
        </Line>
        <Line sku="S19774">
          <Description>&lt;5 ne vormi lo</Description>
          <Quantity>11</Quantity>
          <Price>108.81</Price>
        </Line>
        <Line sku="S75025">
          <Description>zusenulsen lomisen</Description>
          <Quantity>19</Quantity>
          <Price>435.47</Price>
        </Line>
        <Line sku="S60352">
          <Description>renulzu</Description>
          <Quantity>7</Quantity>
          <Price>71.97</Price>
        </Line>
        <Line sku="S2599">
          <Description>tri lorenkaka misenquezu dafidaul mivorul rendavorlo</Description>
          <Quantity>4</Quantity>
          <Price>363.86</Price>
        </Line>
      </Lines>
      <!-- was <Order> 7 -->
      <Note><![CDATA[see </Order> & co]]></Note>
      <Total currency="EUR">18825.24</Total>
    </Order>
    <Order id="22" priority="low">
      <Date>2026-08-11</Date>
      <Customer>
        <Id>C1792</Id>
        <Name>trilovormi lonequeque</Name>
        <Email>mar@neka.example</Email>
        <Country>DE</Country>
      </Customer>
      <Lines>
        <Line sku="S26119">
          <Description>zu</Description>
          <Quantity>8</Quantity>
          <Price>272.23</Price>
        </Line>
        <Line sku="S69374">
          <Description>bofine vorque ren</Description>
          <Quantity>12</Quantity>
          <Price>559.15</Price>
        </Line>
        <Line sku="S26866">
          <Description>vorstavor bo nesenpelque ne</Description>
          <Quantity>4</Quantity>
          <Price>10.79</Price>
        </Line>
        <Line sku="S5181">
          <Description>R&amp;D ulfifi pelzu</Description>
          <Quantity>7</Quantity>
          <Price>264.71</Price>
        </Line>
        <Line sku="S3468">
          <Description>bo</Description>
          <Quantity>13</Quantity>
          <Price>412.14</Price>
        </Line>
        <Line sku="S69385">
          <Description>trimar ulrenpel miren</Description>
          <Quantity>16</Quantity>
          <Price>383.29</Price>
        </Line>
      </Lines>
      <Total currency="EUR">22274.23</Total>
    </Order>
    <Order id="23" priority="normal">
      <Date>2026-11-19</Date>
      <Customer>
        <Id>C2990</Id>
        <Name>ulnesen sen</Name>
        <Country>FR</Country>
      </Customer>
      <Lines>
        <Line sku="S62573">
          <Description>Łódź</Description>
          <Quantity>10</Quantity>
          <Price>177.44</Price>
        </Line>
        <Line sku="S79115">
          <Description>ulotsenque</Description>
          <Quantity>4</Quantity>
          <Price>505.78</Price>
        </Line>
        <Line sku="S25431">
          <Description>bomarda</Description>
          <Quantity>7</Quantity>
          <Price>177.61</Price>
        </Line>
      </Lines>
      <Total currency="EUR">5040.79</Total>
    </Order>
    <Order id="24" priority="normal">
      <Date>2026-12-05</Date>
      <Customer>
        <Id>C3260</Id>
        <Name>marfisen ne</Name>
        <Email>da@fikadaot.example</Email>
        <Country>IN</Country>
      </Customer>
      <Lines>
        <Line sku="S26004">
          <Description>boulfi trirenkavor 🙂 bobonelo</Description>
          <Quantity>19</Quantity>
          <Price>479.01</Price>
        </Line>
      </Lines>
      <Total currency="EUR">9101.19</Total>
    </Order>
    <Order id="25" priority="low">
      <Date>2026-02-08</Date>
      <Customer>
        <Id>C1501</Id>
        <Name>quetri</Name>
        <Email>quetri@fiot.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S50711">
          <Description>sta ne martri quene mi lopel</Description>
          <Quantity>3</Quantity>
          <Price>374.96</Price>
        </Line>
        <Line sku="S89951">
          <Description>vor bo bomi sen mimi</Description>
          <Quantity>11</Quantity>
          <Price>147.58</Price>
        </Line>
        <Line sku="S85113">
          <Description>vor botri pelka ne otquesen ulmimar</Description>
          <Quantity>7</Quantity>
          <Price>309.05</Price>
        </Line>
        <Line sku="S18991">
          <Description>ulmarpeltri martrilolo otstasta mikafi tri</Description>
          <Quantity>2</Quantity>
          <Price>373.12</Price>
        </Line>
      </Lines>
      <Total currency="EUR">5657.85</Total>
    </Order>
    <Order id="26" priority="high">
      <Date>2026-02-20</Date>
      <Customer>
        <Id>C1866</Id>
        <Name>pelzusta</Name>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S27419">
          <Description>zusenmarfi vortri stakastaul quedamisen</Description>
          <Quantity>12</Quantity>
          <Price>124.74</Price>
        </Line>
        <Line sku="S47458">
          <Description>vortridabo mivor pel</Description>
          <Quantity>7</Quantity>
          <Price>296.05</Price>
        </Line>
        <Line sku="S4318">
          <Description>misenkane renloulot rentripelsta fizupelsta</Description>
          <Quantity>4</Quantity>
          <Price>90.49</Price>
        </Line>
        <Line sku="S92311">
          <Description>bo lo zuulvor ne</Description>
          <Quantity>13</Quantity>
          <Price>405.18</Price>
        </Line>
        <Line sku="S21199">
          <Description>peldaul kamizu</Description>
          <Quantity>5</Quantity>
          <Price>176.40</Price>
        </Line>
      </Lines>
      <Total currency="EUR">10080.53</Total>
    </Order>
    <Order id="27" priority="normal">
      <Date>2026-01-02</Date>
      <Customer>
        <Id>C4230</Id>
        <Name>sen</Name>
        <Email>renotul@zuren.example</Email>
        <Country>DE</Country>
      </Customer>
      <Lines>
        <Line sku="S21777">
          <Description>renul fi da vordazu ren senquezu</Description>
          <Quantity>20</Quantity>
          <Price>143.26</Price>
        </Line>
        <Line sku="S93162">
          <Description>zumar</Description>
          <Quantity>7</Quantity>
          <Price>406.10</Price>
        </Line>
      </Lines>
      <Total currency="EUR">5707.90</Total>
    </Order>
    <Order id="28" priority="normal">
      <Date>2026-02-08</Date>
      <Customer>
        <Id>C3541</Id>
        <Name>senka ulmipel mar</Name>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S30167">
          <Description>otzusen mi fimarque bonelolo marstami mar</Description>
          <Quantity>2</Quantity>
          <Price>262.75</Price>
        </Line>
        <Line sku="S1200">
          <Description>kafi</Description>
          <Quantity>12</Quantity>
          <Price>110.07</Price>
        </Line>
        <Line sku="S19152">
          <Description>東京 lone lo Müller</Description>
          <Quantity>4</Quantity>
          <Price>273.07</Price>
        </Line>
      </Lines>
      <Total currency="EUR">2938.62</Total>
    </Order>
    <Order id="29" priority="low">
      <Date>2026-05-07</Date>
      <Customer>
        <Id>C930</Id>
        <Name>loot</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S84924">
          <Description>vormisenmar</Description>
          <Quantity>1</Quantity>
          <Price>548.40</Price>
        </Line>
        <Line sku="S42736">
          <Description>senkaren mibo kavorfimi</Description>
          <Quantity>16</Quantity>
          <Price>250.76</Price>
        </Line>
        <Line sku="S45215">
          <Description>pelquezu kapelul otlomi vorlosenne mar</Description>
          <Quantity>11</Quantity>
          <Price>78.06</Price>
        </Line>
        <Line sku="S97944">
          <Description>triul loren nekavor lo fi</Description>
          <Quantity>14</Quantity>
          <Price>387.87</Price>
        </Line>
        <Line sku="S48748">
          <Description>damika zusen marotsen vor staloulsen 🙂</Description>
          <Quantity>15</Quantity>
          <Price>154.35</Price>
        </Line>
      </Lines>
      <Total currency="EUR">13164.65</Total>
    </Order>
    <Order id="30" priority="high">
      <Date>2026-08-21</Date>
      <Customer>
        <Id>C170</Id>
        <Name>ulkaboren</Name>
        <Email>kabo@da.example</Email>
        <Country>BR</Country>
      </Customer>
      <Lines>
        <Line sku="S80100">
          <Description>bomar sta</Description>
          <Quantity>3</Quantity>
          <Price>561.20</Price>
        </Line>
        <Line sku="S91348">
          <Description>fifitri senot ne</Description>
          <Quantity>17</Quantity>
          <Price>290.54</Price>
        </Line>
        <Line sku="S78918">
          <Description>questanezu</Description>
          <Quantity>7</Quantity>
          <Price>117.93</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7448.29</Total>
    </Order>
    <Order id="31" priority="high">
      <Date>2026-03-10</Date>
      <Customer>
        <Id>C3289</Id>
        <Name>sta</Name>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S36882">
          <Description>kalomar</Description>
          <Quantity>6</Quantity>
          <Price>472.90</Price>
        </Line>
        <Line sku="S41398">
          <Description>bopel sen mizuloda</Description>
          <Quantity>8</Quantity>
          <Price>367.11</Price>
        </Line>
        <Line sku="S55524">
          <Description>bomarul</Description>
          <Quantity>3</Quantity>
          <Price>419.62</Price>
        </Line>
        <Line sku="S71916">
          <Description>sen da ultrine</Description>
          <Quantity>12</Quantity>
          <Price>200.82</Price>
        </Line>
        <Line sku="S91816">
          <Description>stanemisen ren ulmar ren otzulomar rensta</Description>
          <Quantity>16</Quantity>
          <Price>269.38</Price>
        </Line>
      </Lines>
      <Total currency="EUR">13753.06</Total>
    </Order>
    <Order id="32" priority="low">
      <Date>2026-04-10</Date>
      <Customer>
        <Id>C3011</Id>
        <Name>renbo</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S6782">
          <Description>stavorstane otzumi marque triot stazu</Description>
          <Quantity>4</Quantity>
          <Price>157.71</Price>
        </Line>
        <Line sku="S11310">
          <Description>sta</Description>
          <Quantity>10</Quantity>
          <Price>126.52</Price>
        </Line>
        <Line sku="S32561">
          <Description>ne zu ulrenmi lo marbo quetrilosen</Description>
          <Quantity>11</Quantity>
          <Price>465.31</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7014.45</Total>
    </Order>
    <Order id="33" priority="normal">
      <Date>2026-01-28</Date>
      <Customer>
        <Id>C693</Id>
        <Name>nestabo</Name>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S1431">
          <Description>senot zusenotmi</Description>
          <Quantity>20</Quantity>
          <Price>151.78</Price>
        </Line>
        <Line sku="S67825">
          <Description>sta &lt;5 dane Москва</Description>
          <Quantity>7</Quantity>
          <Price>517.16</Price>
        </Line>
        <Line sku="S87753">
          <Description>renzu ne quevorlosen</Description>
          <Quantity>3</Quantity>
          <Price>460.62</Price>
        </Line>
        <Line sku="S3345">
          <Description>nebomibo ren otvorzuvor</Description>
          <Quantity>4</Quantity>
          <Price>328.57</Price>
        </Line>
      </Lines>
      <Total currency="EUR">9351.86</Total>
    </Order>
    <Order id="34" priority="normal">
      <Date>2026-07-04</Date>
      <Customer>
        <Id>C1008</Id>
        <Name>vorpello</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S85125">
          <Description>ottrirenul ka fimar da</Description>
          <Quantity>5</Quantity>
          <Price>190.08</Price>
        </Line>
        <Line sku="S30131">
          <Description>pelvortrizu dasta pel senzusen</Description>
          <Quantity>12</Quantity>
          <Price>585.15</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7972.20</Total>
    </Order>
    <Order id="35" priority="normal">
      <Date>2026-03-15</Date>
      <Customer>
        <Id>C3370</Id>
        <Name>bootstapel marottrista</Name>
        <Email>ren@vorne.example</Email>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S54993">
          <Description>renstaotzu que marmarmi mitrimi kaulfine fi</Description>
          <Quantity>4</Quantity>
          <Price>59.77</Price>
        </Line>
        <Line sku="S5959">
          <Description>fiquedasta pelulpelsen da lovorfi</Description>
          <Quantity>20</Quantity>
          <Price>386.91</Price>
        </Line>
        <Line sku="S13068">
          <Description>loloda lorenzu ulzuquebo ren pel stalo</Description>
          <Quantity>7</Quantity>
          <Price>492.22</Price>
        </Line>
        <Line sku="S77128">
          <Description>queboottri renmar vorlo quepelbolo ulne</Description>
          <Quantity>13</Quantity>
          <Price>351.13</Price>
        </Line>
        <Line sku="S64367">
          <Description>zubomi zuren</Description>
          <Quantity>11</Quantity>
          <Price>389.82</Price>
        </Line>
      </Lines>
      <Total currency="EUR">20275.53</Total>
    </Order>
    <Order id="36" priority="normal">
      <Date>2026-04-09</Date>
      <Customer>
        <Id>C935</Id>
        <Name>da vormar</Name>
        <Email>vorkavorque@dakaquepel.example</Email>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S82514">
          <Description>東京 que</Description>
          <Quantity>10</Quantity>
          <Price>283.69</Price>
        </Line>
        <Line sku="S15732">
          <Description>stavorbo trimarsta ulbolomi pelbomi ulfifilo senzutri</Description>
          <Quantity>7</Quantity>
          <Price>506.57</Price>
        </Line>
        <Line sku="S90064">
          <Description>zu ulka</Description>
          <Quantity>4</Quantity>
          <Price>457.42</Price>
        </Line>
      </Lines>
      <Total currency="EUR">8212.57</Total>
    </Order>
    <Order id="37" priority="high">
      <Date>2026-09-17</Date>
      <Customer>
        <Id>C939</Id>
        <Name>fibomivor</Name>
        <Email>davor@nedamar.example</Email>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S81623">
          <Description>renque pelmarne loul zumar fimar</Description>
          <Quantity>15</Quantity>
          <Price>144.40</Price>
        </Line>
      </Lines>
      <Total currency="EUR">2166.00</Total>
    </Order>
    <Order id="38" priority="low">
      <Date>2026-03-25</Date>
      <Customer>
        <Id>C1416</Id>
        <Name>kavorka marsen</Name>
        <Email>vorsenvor@stalomi.example</Email>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S80437">
          <Description>mitriotmi loot netrifi pelrenka ren</Description>
          <Quantity>14</Quantity>
          <Price>211.31</Price>
        </Line>
        <Line sku="S8499">
          <Description>ot boquevorne vorpel vor pelsenstasta vor</Description>
          <Quantity>4</Quantity>
          <Price>421.02</Price>
        </Line>
        <Line sku="S22283">
          <Description>stavorul ulmar</Description>
          <Quantity>1</Quantity>
          <Price>89.58</Price>
        </Line>
        <Line sku="S83851">
          <Description>lolo lo</Description>
          <Quantity>5</Quantity>
          <Price>141.54</Price>
        </Line>
        <Line sku="S39886">
          <Description>ot fista karentri ne</Description>
          <Quantity>19</Quantity>
          <Price>344.94</Price>
        </Line>
      </Lines>
      <Total currency="EUR">11993.56</Total>
    </Order>
    <Order id="39" priority="high">
      <Date>2026-06-08</Date>
      <Customer>
        <Id>C1440</Id>
        <Name>rentrivor trimimarzu</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S48153">
          <Description>da</Description>
          <Quantity>18</Quantity>
          <Price>9.21</Price>
        </Line>
        <Line sku="S48039">
          <Description>senne kafiotque pelsentrivor tri São</Description>
          <Quantity>15</Quantity>
          <Price>88.27</Price>
        </Line>
        <Line sku="S55183">
          <Description>ululsen bo senmarnevor</Description>
          <Quantity>16</Quantity>
          <Price>130.80</Price>
        </Line>
        <Line sku="S10562">
          <Description>mar kavorstasta loda lokabotri</Description>
          <Quantity>10</Quantity>
          <Price>238.51</Price>
        </Line>
        <Line sku="S80139">
          <Description>renmi senquemi ulrenot</Description>
          <Quantity>1</Quantity>
          <Price>316.35</Price>
        </Line>
      </Lines>
      <Total currency="EUR">6284.08</Total>
    </Order>
    <Order id="40" priority="normal">
      <Date>2026-08-26</Date>
      <Customer>
        <Id>C1214</Id>
        <Name>staotzu otzu</Name>
        <Email>stapeldaren@kaka.example</Email>
        <Country>BR</Country>
      </Customer>
      <Lines>
        <Line sku="S73486">
          <Description>vormarotul zu ne nemilotri</Description>
          <Quantity>14</Quantity>
          <Price>179.70</Price>
        </Line>
        <Line sku="S76154">
          <Description>marlobo</Description>
          <Quantity>15</Quantity>
          <Price>239.55</Price>
        </Line>
      </Lines>
      <Total currency="EUR">6109.05</Total>
    </Order>
    <Order id="41" priority="normal">
      <Date>2026-06-11</Date>
      <Customer>
        <Id>C2294</Id>
        <Name>ren zufi fifi</Name>
        <Email>pelulfi@ul.example</Email>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S5355">
          <Description>ululque lo</Description>
          <Quantity>19</Quantity>
          <Price>120.98</Price>
        </Line>
      </Lines>
      <Total currency="EUR">2298.62</Total>
    </Order>
    <Order id="42" priority="low">
      <Date>2026-02-13</Date>
      <Customer>
        <Id>C777</Id>
        <Name>bone boot otlo</Name>
        <Country>IN</Country>
      </Customer>
      <Lines>
        <Line sku="S17579">
          <Description>bonesen</Description>
          <Quantity>12</Quantity>
          <Price>506.96</Price>
        </Line>
        <Line sku="S9179">
          <Description>kaboot Москва</Description>
          <Quantity>3</Quantity>
          <Price>278.22</Price>
        </Line>
      </Lines>
      <Total currency="EUR">6918.18</Total>
    </Order>
    <Order id="43" priority="high">
      <Date>2026-01-09</Date>
      <Customer>
        <Id>C4933</Id>
        <Name>mirenloque miulbo pel</Name>
        <Email>queda@lobo.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S86921">
          <Description>lorenkasen nemar</Description>
          <Quantity>20</Quantity>
          <Price>566.51</Price>
        </Line>
        <Line sku="S377">
          <Description>loottrida fizufi</Description>
          <Quantity>2</Quantity>
          <Price>142.05</Price>
        </Line>
        <Line sku="S12146">
          <Description>ulsenmarsta marque</Description>
          <Quantity>20</Quantity>
          <Price>412.79</Price>
        </Line>
        <Line sku="S44466">
          <Description>vorsenrentri R&amp;D que</Description>
          <Quantity>2</Quantity>
          <Price>278.59</Price>
        </Line>
      </Lines>
      <Total currency="EUR">20427.28</Total>
    </Order>
    <Order id="44" priority="low">
      <Date>2026-06-13</Date>
      <Customer>
        <Id>C1461</Id>
        <Name>kasen kafi</Name>
        <Email>sta@otlone.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S9696">
          <Description>pelstasenne sta ka pelot</Description>
          <Quantity>5</Quantity>
          <Price>161.08</Price>
        </Line>
      </Lines>
      <Total currency="EUR">805.40</Total>
    </Order>
    <Order id="45" priority="low">
      <Date>2026-05-12</Date>
      <Customer>
        <Id>C2447</Id>
        <Name>zustaultri</Name>
        <Country>FR</Country>
      </Customer>
      <Lines>
        <Line sku="S63498">
          <Description>kazu bostastavor statrimi daque ren dalorentri</Description>
          <Quantity>4</Quantity>
          <Price>105.34</Price>
        </Line>
        <Line sku="S19649">
          <Description>que Москва</Description>
          <Quantity>2</Quantity>
          <Price>99.94</Price>
        </Line>
        <Line sku="S69904">
          <Description>bokaren</Description>
          <Quantity>5</Quantity>
          <Price>526.89</Price>
        </Line>
        <Line sku="S56438">
          <Description>peltritrika lofizumi trisenkalo</Description>
          <Quantity>8</Quantity>
          <Price>78.82</Price>
        </Line>
        <Line sku="S95157">
          <Description>fi sta trinefipel ulsensenmar</Description>
          <Quantity>1</Quantity>
          <Price>533.33</Price>
        </Line>
        <Line sku="S18179">
          <Description>peltripelne marnelosen bo</Description>
          <Quantity>17</Quantity>
          <Price>183.21</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7534.15</Total>
    </Order>
    <Order id="46" priority="low">
      <Date>2026-07-25</Date>
      <Customer>
        <Id>C4765</Id>
        <Name>vormitriul zu ren</Name>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S59461">
          <Description>fimarpelsta renpel lo vorda ulbozu</Description>
          <Quantity>20</Quantity>
          <Price>449.71</Price>
        </Line>
        <Line sku="S97822">
          <Description>senmarmi kaneren</Description>
          <Quantity>13</Quantity>
          <Price>187.77</Price>
        </Line>
        <Line sku="S22463">
          <Description>loulstavor trizu daquequeren lo</Description>
          <Quantity>17</Quantity>
          <Price>521.77</Price>
        </Line>
        <Line sku="S52472">
          <Description>mipel nene finemika quelo pelfine zupelrenmi</Description>
          <Quantity>8</Quantity>
          <Price>564.80</Price>
        </Line>
        <Line sku="S59708">
          <Description>pel</Description>
          <Quantity>1</Quantity>
          <Price>392.08</Price>
        </Line>
        <Line sku="S91857">
          <Description>markada zuottri fisenneren</Description>
          <Quantity>4</Quantity>
          <Price>117.24</Price>
        </Line>
      </Lines>
      <Total currency="EUR">25684.74</Total>
    </Order>
    <Order id="47" priority="low">
      <Date>2026-09-24</Date>
      <Customer>
        <Id>C3427</Id>
        <Name>trida</Name>
        <Email>pel@ul.example</Email>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S77067">
          <Description>vor zutrinepel renpel pelquelo danefi kabo</Description>
          <Quantity>20</Quantity>
          <Price>270.97</Price>
        </Line>
      </Lines>
      <!-- was <Order> 7 -->
      <Note><![CDATA[see </Order> & co]]></Note>
      <Total currency="EUR">5419.40</Total>
    </Order>
    <Order id="48" priority="normal">
      <Date>2026-10-18</Date>
      <Customer>
        <Id>C2784</Id>
        <Name>marvorlo mibo pel</Name>
        <Email>mistaquelo@kafi.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S64809">
          <Description>otdavor uldaul vorstabo mipel</Description>
          <Quantity>2</Quantity>
          <Price>4.10</Price>
        </Line>
        <Line sku="S63728">
          <Description>quezuka otmarka pelpel</Description>
          <Quantity>17</Quantity>
          <Price>293.42</Price>
        </Line>
        <Line sku="S32793">
          <Description>quezumarsta mar ot trilo ul senvor</Description>
          <Quantity>4</Quantity>
          <Price>526.96</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7104.18</Total>
    </Order>
    <Order id="49" priority="high">
      <Date>2026-12-23</Date>
      <Customer>
        <Id>C1244</Id>
        <Name>🙂 dalo trikaulmi</Name>
        <Country>DE</Country>
      </Customer>
      <Lines>
        <Line sku="S80705">
          <Description>otmar bomarzuul vorbobo</Description>
          <Quantity>2</Quantity>
          <Price>445.59</Price>
        </Line>
        <Line sku="S64036">
          <Description>marzukaka otvormarlo trizuzune bonezu</Description>
          <Quantity>10</Quantity>
          <Price>386.23</Price>
        </Line>
        <Line sku="S5404">
          <Description>uldalo losta renpeldami sentrimarzu ulrenne pelsta</Description>
          <Quantity>9</Quantity>
          <Price>126.86</Price>
        </Line>
        <Line sku="S10738">
          <Description>staotul lopelfique questastabo nemi</Description>
          <Quantity>11</Quantity>
          <Price>301.23</Price>
        </Line>
        <Line sku="S4862">
          <Description>vorvor marne fi daka daque marsenotfi</Description>
          <Quantity>17</Quantity>
          <Price>13.53</Price>
        </Line>
      </Lines>
      <Total currency="EUR">9438.76</Total>
    </Order>
    <Order id="50" priority="high">
      <Date>2026-08-25</Date>
      <Customer>
        <Id>C3595</Id>
        <Name>bootvor que</Name>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S18856">
          <Description>renpelvormi trisenka triot midazu trimisen</Description>
          <Quantity>15</Quantity>
          <Price>432.73</Price>
        </Line>
      </Lines>
      <Total currency="EUR">6490.95</Total>
    </Order>
    <Order id="51" priority="low">
      <Date>2026-01-19</Date>
      <Customer>
        <Id>C3369</Id>
        <Name>borenmarfi ne ulborenne</Name>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S89137">
          <Description>marvorfiot marmar trine neul</Description>
          <Quantity>2</Quantity>
          <Price>52.88</Price>
        </Line>
      </Lines>
      <Total currency="EUR">105.76</Total>
    </Order>
    <Order id="52" priority="low">
      <Date>2026-01-18</Date>
      <Customer>
        <Id>C424</Id>
        <Name>ul</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S435">
          <Description>ot senka lofique quefida</Description>
          <Quantity>13</Quantity>
          <Price>426.89</Price>
        </Line>
        <Line sku="S78150">
          <Description>nedaren fi sensenlo</Description>
          <Quantity>7</Quantity>
          <Price>266.37</Price>
        </Line>
        <Line sku="S54261">
          <Description>senpelzune zukastaque</Description>
          <Quantity>19</Quantity>
          <Price>420.30</Price>
        </Line>
        <Line sku="S96360">
          <Description>ultri ul pelquequepel kaneul stamar marmar</Description>
          <Quantity>5</Quantity>
          <Price>79.43</Price>
        </Line>
      </Lines>
      <Total currency="EUR">15797.01</Total>
    </Order>
    <Order id="53" priority="high">
      <Date>2026-07-02</Date>
      <Customer>
        <Id>C681</Id>
        <Name>São</Name>
        <Email>pel@bobotri.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S88203">
          <Description>queulvor</Description>
          <Quantity>13</Quantity>
          <Price>123.70</Price>
        </Line>
      </Lines>
      <Total currency="EUR">1608.10</Total>
    </Order>
    <Order id="54" priority="high">
      <Date>2026-11-21</Date>
      <Customer>
        <Id>C3754</Id>
        <Name>nefique marzuotmi</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S36142">
          <Description>statrifimi fi staotkaot senotfi bo</Description>
          <Quantity>9</Quantity>
          <Price>555.82</Price>
        </Line>
        <Line sku="S37221">
          <Description>zumarfi</Description>
          <Quantity>3</Quantity>
          <Price>339.96</Price>
        </Line>
      </Lines>
      <Total currency="EUR">6022.26</Total>
    </Order>
    <Order id="55" priority="low">
      <Date>2026-09-28</Date>
      <Customer>
        <Id>C622</Id>
        <Name>lomarul sta</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S73706">
          <Description>vorque</Description>
          <Quantity>20</Quantity>
          <Price>392.18</Price>
        </Line>
        <Line sku="S68795">
          <Description>lo vorfizusta mar botrizuul stapelulsta lovorneque</Description>
          <Quantity>10</Quantity>
          <Price>553.05</Price>
        </Line>
        <Line sku="S26829">
          <Description>kamipel ulfiot marululmi dafi</Description>
          <Quantity>20</Quantity>
          <Price>433.97</Price>
        </Line>
      </Lines>
      <Total currency="EUR">22053.50</Total>
    </Order>
    <Order id="56" priority="normal">
      <Date>2026-09-19</Date>
      <Customer>
        <Id>C1329</Id>
        <Name>staot sendatri</Name>
        <Email>triulne@kalo.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S84607">
          <Description>tri vorulzuren ottri</Description>
          <Quantity>11</Quantity>
          <Price>65.46</Price>
        </Line>
        <Line sku="S66465">
          <Description>ka ne otvorvorque</Description>
          <Quantity>13</Quantity>
          <Price>350.49</Price>
        </Line>
      </Lines>
      <Total currency="EUR">5276.43</Total>
    </Order>
    <Order id="57" priority="low">
      <Date>2026-08-07</Date>
      <Customer>
        <Id>C1494</Id>
        <Name>renda ot zuque</Name>
        <Email>vorlolo@zuquebofi.example</Email>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S29845">
          <Description>ul fi renrensen</Description>
          <Quantity>20</Quantity>
          <Price>192.07</Price>
        </Line>
        <Line sku="S3331">
          <Description>lomartrique mimar</Description>
          <Quantity>5</Quantity>
          <Price>268.22</Price>
        </Line>
        <Line sku="S27253">
          <Description>que</Description>
          <Quantity>17</Quantity>
          <Price>515.38</Price>
        </Line>
        <Line sku="S70865">
          <Description>vormar bozutri vorpelne pello lomi</Description>
          <Quantity>1</Quantity>
          <Price>331.19</Price>
        </Line>
        <Line sku="S72648">
          <Description>ka</Description>
          <Quantity>17</Quantity>
          <Price>363.01</Price>
        </Line>
        <Line sku="S48367">
          <Description>staboka staultri vorfi zuquelo que queboulne</Description>
          <Quantity>8</Quantity>
          <Price>131.75</Price>
        </Line>
      </Lines>
      <Total currency="EUR">21500.32</Total>
    </Order>
    <Order id="58" priority="normal">
      <Date>2026-03-20</Date>
      <Customer>
        <Id>C3475</Id>
        <Name>ul</Name>
        <Country>IN</Country>
      </Customer>
      <Lines>
        <Line sku="S40283">
          <Description>sta naïve pelmi neul ululque sen</Description>
          <Quantity>7</Quantity>
          <Price>42.80</Price>
        </Line>
      </Lines>
      <Total currency="EUR">299.60</Total>
    </Order>
    <Order id="59" priority="normal">
      <Date>2026-07-10</Date>
      <Customer>
        <Id>C4336</Id>
        <Name>zu ululbobo</Name>
        <Country>IN</Country>
      </Customer>
      <Lines>
        <Line sku="S10690">
          <Description>vortri lo</Description>
          <Quantity>18</Quantity>
          <Price>354.00</Price>
        </Line>
        <Line sku="S20385">
          <Description>que marque ullopelsta daul sta</Description>
          <Quantity>17</Quantity>
          <Price>116.15</Price>
        </Line>
        <Line sku="S38961">
          <Description>tri nemarpelul lopelpel staka querenlo</Description>
          <Quantity>16</Quantity>
          <Price>258.82</Price>
        </Line>
        <Line sku="S40009">
          <Description>lo stakavorren fi pelda queotulsen marbo</Description>
          <Quantity>16</Quantity>
          <Price>531.02</Price>
        </Line>
        <Line sku="S64808">
          <Description>nesta zufista queneren</Description>
          <Quantity>9</Quantity>
          <Price>6.31</Price>
        </Line>
      </Lines>
      <Total currency="EUR">21040.78</Total>
    </Order>
    <Order id="60" priority="normal">
      <Date>2026-05-24</Date>
      <Customer>
        <Id>C4260</Id>
        <Name>triototsen</Name>
        <Email>fi@fimarsenul.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S20127">
          <Description>karenqueot triquestaren vor zulotri quelone</Description>
          <Quantity>12</Quantity>
          <Price>342.25</Price>
        </Line>
        <Line sku="S59478">
          <Description>ot</Description>
          <Quantity>15</Quantity>
          <Price>111.41</Price>
        </Line>
        <Line sku="S42769">
          <Description>fifi tridalone bo</Description>
          <Quantity>16</Quantity>
          <Price>153.89</Price>
        </Line>
      </Lines>
      <Total currency="EUR">8240.39</Total>
    </Order>
    <Order id="61" priority="low">
      <Date>2026-02-14</Date>
      <Customer>
        <Id>C304</Id>
        <Name>sensenne lobonebo</Name>
        <Email>zuvorda@sta.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S50701">
          <Description>pelzuloren pelren lotri karentri Łódź</Description>
          <Quantity>20</Quantity>
          <Price>176.37</Price>
        </Line>
      </Lines>
      <Total currency="EUR">3527.40</Total>
    </Order>
    <Order id="62" priority="low">
      <Date>2026-05-25</Date>
      <Customer>
        <Id>C176</Id>
        <Name>zuzubo queot 🙂</Name>
        <Email>mar@trirenfiren.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S57475">
          <Description>bolopel</Description>
          <Quantity>1</Quantity>
          <Price>387.32</Price>
        </Line>
        <Line sku="S88180">
          <Description>bofida zu</Description>
          <Quantity>14</Quantity>
          <Price>162.58</Price>
        </Line>
        <Line sku="S93818">
          <Description>pelzuzu quetrine</Description>
          <Quantity>8</Quantity>
          <Price>339.55</Price>
        </Line>
        <Line sku="S78694">
          <Description>fipelzu bo sta</Description>
          <Quantity>13</Quantity>
          <Price>417.71</Price>
        </Line>
        <Line sku="S42145">
          <Description>otulfibo neren zu</Description>
          <Quantity>13</Quantity>
          <Price>372.15</Price>
        </Line>
        <Line sku="S72734">
          <Description>mivorbo ren ne marsenbo</Description>
          <Quantity>14</Quantity>
          <Price>192.63</Price>
        </Line>
      </Lines>
      <Total currency="EUR">18344.84</Total>
    </Order>
    <Order id="63" priority="normal">
      <Date>2026-02-06</Date>
      <Customer>
        <Id>C4275</Id>
        <Name>zu senpelmique pelstadafi</Name>
        <Email>boren@ulsenloque.example</Email>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S58175">
          <Description>fiquevorsta mar</Description>
          <Quantity>17</Quantity>
          <Price>414.84</Price>
        </Line>
        <Line sku="S48934">
          <Description>&lt;5 vorkasta damar</Description>
          <Quantity>6</Quantity>
          <Price>58.87</Price>
        </Line>
        <Line sku="S48288">
          <Description>nestasta mardaul</Description>
          <Quantity>13</Quantity>
          <Price>550.50</Price>
        </Line>
        <Line sku="S70590">
          <Description>trine otbo ulnerenque trimi &lt;5 otvor</Description>
          <Quantity>11</Quantity>
          <Price>242.71</Price>
        </Line>
      </Lines>
      <Total currency="EUR">17231.81</Total>
    </Order>
    <Order id="64" priority="normal">
      <Date>2026-04-10</Date>
      <Customer>
        <Id>C1534</Id>
        <Name>zu fizu zu</Name>
        <Email>losenda@vorfifi.example</Email>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S65743">
          <Description>marboboque otsenka kaotda</Description>
          <Quantity>6</Quantity>
          <Price>28.48</Price>
        </Line>
        <Line sku="S80266">
          <Description>dabomi</Description>
          <Quantity>3</Quantity>
          <Price>227.24</Price>
        </Line>
      </Lines>
      <!-- was <Order> 7 -->
      <Note><![CDATA[see </Order> & co]]></Note>
      <Total currency="EUR">852.60</Total>
    </Order>
    <Order id="65" priority="normal">
      <Date>2026-12-16</Date>
      <Customer>
        <Id>C1116</Id>
        <Name>ulsensenka otnepel pelfiulzu</Name>
        <Email>vorren@marboul.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S34818">
          <Description>lo zuque staul</Description>
          <Quantity>20</Quantity>
          <Price>561.71</Price>
        </Line>
        <Line sku="S54474">
          <Description>triquenetri que fi</Description>
          <Quantity>18</Quantity>
          <Price>117.70</Price>
        </Line>
        <Line sku="S45664">
          <Description>ulkadasen</Description>
          <Quantity>8</Quantity>
          <Price>546.54</Price>
        </Line>
        <Line sku="S72433">
          <Description>lo renstastatri</Description>
          <Quantity>15</Quantity>
          <Price>432.14</Price>
        </Line>
        <Line sku="S27669">
          <Description>trine bo zu fi fipelzuvor quesenstaot</Description>
          <Quantity>20</Quantity>
          <Price>531.66</Price>
        </Line>
      </Lines>
      <Total currency="EUR">34840.42</Total>
    </Order>
    <Order id="66" priority="normal">
      <Date>2026-03-05</Date>
      <Customer>
        <Id>C2247</Id>
        <Name>naïve</Name>
        <Email>lo@pel.example</Email>
        <Country>BR</Country>
      </Customer>
      <Lines>
        <Line sku="S32013">
          <Description>dasenfi triquesta queren ka bolopel</Description>
          <Quantity>14</Quantity>
          <Price>475.15</Price>
        </Line>
        <Line sku="S62763">
          <Description>marlo pel queren vorzune</Description>
          <Quantity>6</Quantity>
          <Price>526.30</Price>
        </Line>
        <Line sku="S28595">
          <Description>querenlozu ka lofirenda</Description>
          <Quantity>19</Quantity>
          <Price>446.47</Price>
        </Line>
        <Line sku="S93363">
          <Description>vorot kakabo</Description>
          <Quantity>5</Quantity>
          <Price>384.89</Price>
        </Line>
      </Lines>
      <Total currency="EUR">20217.28</Total>
    </Order>
    <Order id="67" priority="high">
      <Date>2026-09-02</Date>
      <Customer>
        <Id>C4731</Id>
        <Name>pelul ulmique bo</Name>
        <Country>BR</Country>
      </Customer>
      <Lines>
        <Line sku="S10446">
          <Description>zusenda vorzu tri</Description>
          <Quantity>18</Quantity>
          <Price>370.76</Price>
        </Line>
      </Lines>
      <Total currency="EUR">6673.68</Total>
    </Order>
    <Order id="68" priority="high">
      <Date>2026-05-15</Date>
      <Customer>
        <Id>C1478</Id>
        <Name>vormiboren ren vorotzuren</Name>
        <Email>ulfisen@nezumi.example</Email>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S11254">
          <Description>queque vorzufimar</Description>
          <Quantity>9</Quantity>
          <Price>279.18</Price>
        </Line>
        <Line sku="S83908">
          <Description>tri marvorfimi stalomiul nestamine ulsenstaque</Description>
          <Quantity>4</Quantity>
          <Price>91.61</Price>
        </Line>
        <Line sku="S9480">
          <Description>dafimar senpelbo sta fitrifisen ulzu triot</Description>
          <Quantity>19</Quantity>
          <Price>167.82</Price>
        </Line>
        <Line sku="S74319">
          <Description>dalokaul fi ka quetriren quezu</Description>
          <Quantity>6</Quantity>
          <Price>253.68</Price>
        </Line>
        <Line sku="S10808">
          <Description>tribo naïve tri neka dafilo</Description>
          <Quantity>20</Quantity>
          <Price>72.03</Price>
        </Line>
      </Lines>
      <Total currency="EUR">9030.32</Total>
    </Order>
    <Order id="69" priority="low">
      <Date>2026-04-05</Date>
      <Customer>
        <Id>C4965</Id>
        <Name>vorbo</Name>
        <Country>FR</Country>
      </Customer>
      <Lines>
        <Line sku="S38442">
          <Description>trivorbo marsenotbo otzu marvorulpel sennezu</Description>
          <Quantity>8</Quantity>
          <Price>52.50</Price>
        </Line>
        <Line sku="S34303">
          <Description>da daulren</Description>
          <Quantity>16</Quantity>
          <Price>503.89</Price>
        </Line>
      </Lines>
      <Total currency="EUR">8482.24</Total>
    </Order>
    <Order id="70" priority="low">
      <Date>2026-12-19</Date>
      <Customer>
        <Id>C3129</Id>
        <Name>fisen mifizubo</Name>
        <Email>staqueren@zuvor.example</Email>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S26686">
          <Description>trisen fika ul trisenfi ne senzusen</Description>
          <Quantity>16</Quantity>
          <Price>310.15</Price>
        </Line>
        <Line sku="S30324">
          <Description>damimar que queda kasenpel quetri kafiotpel</Description>
          <Quantity>1</Quantity>
          <Price>593.03</Price>
        </Line>
        <Line sku="S87123">
          <Description>vor dazulovor ullostasen</Description>
          <Quantity>17</Quantity>
          <Price>406.21</Price>
        </Line>
        <Line sku="S96919">
          <Description>sta zuka</Description>
          <Quantity>11</Quantity>
          <Price>486.90</Price>
        </Line>
        <Line sku="S32659">
          <Description>kaotnelo otulfi</Description>
          <Quantity>8</Quantity>
          <Price>47.11</Price>
        </Line>
        <Line sku="S56824">
          <Description>vor dafi mardasta pelmivorvor</Description>
          <Quantity>16</Quantity>
          <Price>556.49</Price>
        </Line>
      </Lines>
      <Total currency="EUR">27097.62</Total>
    </Order>
    <Order id="71" priority="high">
      <Date>2026-06-16</Date>
      <Customer>
        <Id>C2903</Id>
        <Name>stasenmar bo</Name>
        <Email>ren@renfi.example</Email>
        <Country>JP</Country>
      </Customer>
      <Lines>
        <Line sku="S54142">
          <Description>senmartri da kavorzu</Description>
          <Quantity>3</Quantity>
          <Price>575.40</Price>
        </Line>
        <Line sku="S70713">
          <Description>sensenmi ren ot queulfimi loboot fine</Description>
          <Quantity>2</Quantity>
          <Price>33.04</Price>
        </Line>
        <Line sku="S8102">
          <Description>bokalo ne</Description>
          <Quantity>14</Quantity>
          <Price>527.91</Price>
        </Line>
        <Line sku="S66662">
          <Description>otbootne trisenbo daquestami lo</Description>
          <Quantity>15</Quantity>
          <Price>176.95</Price>
        </Line>
      </Lines>
      <Total currency="EUR">11837.27</Total>
    </Order>
    <Order id="72" priority="low">
      <Date>2026-03-25</Date>
      <Customer>
        <Id>C2295</Id>
        <Name>ka</Name>
        <Email>staulstatri@senmar.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S71156">
          <Description>vorvorquezu lomirenlo miul mi</Description>
          <Quantity>16</Quantity>
          <Price>430.34</Price>
        </Line>
        <Line sku="S80243">
          <Description>senmi fivorkaren</Description>
          <Quantity>13</Quantity>
          <Price>346.54</Price>
        </Line>
        <Line sku="S58878">
          <Description>stasen fikasenne vorotquemi loquesenren</Description>
          <Quantity>4</Quantity>
          <Price>485.10</Price>
        </Line>
        <Line sku="S11036">
          <Description>zuzufiot</Description>
          <Quantity>6</Quantity>
          <Price>219.72</Price>
        </Line>
      </Lines>
      <Total currency="EUR">14649.18</Total>
    </Order>
    <Order id="73" priority="low">
      <Date>2026-01-26</Date>
      <Customer>
        <Id>C1617</Id>
        <Name>sen</Name>
        <Country>BR</Country>
      </Customer>
      <Lines>
        <Line sku="S92474">
          <Description>dastadaul ren otkavor naïve trivorzu trikami</Description>
          <Quantity>1</Quantity>
          <Price>507.60</Price>
        </Line>
        <Line sku="S94702">
          <Description>nelopel marka zu nefi</Description>
          <Quantity>4</Quantity>
          <Price>417.91</Price>
        </Line>
        <Line sku="S98871">
          <Description>fibo ren lo mimar pelotque</Description>
          <Quantity>14</Quantity>
          <Price>260.05</Price>
        </Line>
      </Lines>
      <Total currency="EUR">5819.94</Total>
    </Order>
    <Order id="74" priority="low">
      <Date>2026-01-14</Date>
      <Customer>
        <Id>C3878</Id>
        <Name>São</Name>
        <Email>ot@otbofipel.example</Email>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S22819">
          <Description>vormilo ulotda</Description>
          <Quantity>7</Quantity>
          <Price>583.52</Price>
        </Line>
        <Line sku="S69734">
          <Description>pelsta kaul</Description>
          <Quantity>4</Quantity>
          <Price>456.23</Price>
        </Line>
      </Lines>
      <Total currency="EUR">5909.56</Total>
    </Order>
    <Order id="75" priority="normal">
      <Date>2026-10-22</Date>
      <Customer>
        <Id>C979</Id>
        <Name>dasenlo bodamar</Name>
        <Email>tritri@kazuka.example</Email>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S76544">
          <Description>trimarulka nelone vorda</Description>
          <Quantity>4</Quantity>
          <Price>297.64</Price>
        </Line>
        <Line sku="S92672">
          <Description>marzu kaka</Description>
          <Quantity>1</Quantity>
          <Price>217.86</Price>
        </Line>
        <Line sku="S14106">
          <Description>otpel mar tri bostapelque</Description>
          <Quantity>16</Quantity>
          <Price>31.43</Price>
        </Line>
        <Line sku="S88225">
          <Description>bozu fisen fi</Description>
          <Quantity>4</Quantity>
          <Price>549.05</Price>
        </Line>
        <Line sku="S46018">
          <Description>karenzu zupelvorot triquevor staquequeul que</Description>
          <Quantity>15</Quantity>
          <Price>422.65</Price>
        </Line>
        <Line sku="S10379">
          <Description>trifi ka losenren zuot otmarzufi São</Description>
          <Quantity>9</Quantity>
          <Price>427.26</Price>
        </Line>
      </Lines>
      <Total currency="EUR">14292.59</Total>
    </Order>
    <Order id="76" priority="high">
      <Date>2026-10-28</Date>
      <Customer>
        <Id>C3958</Id>
        <Name>triot nerenfi mi</Name>
        <Email>que@stazusen.example</Email>
        <Country>DE</Country>
      </Customer>
      <Lines>
        <Line sku="S21533">
          <Description>trisentri</Description>
          <Quantity>6</Quantity>
          <Price>107.38</Price>
        </Line>
        <Line sku="S12776">
          <Description>pel otnesenmar ka sen fistatrida mirenkaque</Description>
          <Quantity>5</Quantity>
          <Price>217.15</Price>
        </Line>
      </Lines>
      <Total currency="EUR">1730.03</Total>
    </Order>
    <Order id="77" priority="normal">
      <Date>2026-12-18</Date>
      <Customer>
        <Id>C4334</Id>
        <Name>pelquemi fitri</Name>
        <Email>pel@da.example</Email>
        <Country>BR</Country>
      </Customer>
      <Lines>
        <Line sku="S63324">
          <Description>lolo</Description>
          <Quantity>1</Quantity>
          <Price>585.18</Price>
        </Line>
      </Lines>
      <Total currency="EUR">585.18</Total>
    </Order>
    <Order id="78" priority="normal">
      <Date>2026-02-18</Date>
      <Customer>
        <Id>C4322</Id>
        <Name>kalo renren &lt;5</Name>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S96206">
          <Description>fi senquevor</Description>
          <Quantity>5</Quantity>
          <Price>552.68</Price>
        </Line>
        <Line sku="S63492">
          <Description>pelmar tri</Description>
          <Quantity>6</Quantity>
          <Price>448.16</Price>
        </Line>
        <Line sku="S52713">
          <Description>renlo</Description>
          <Quantity>17</Quantity>
          <Price>35.09</Price>
        </Line>
        <Line sku="S17052">
          <Description>nemar stazumar</Description>
          <Quantity>14</Quantity>
          <Price>335.92</Price>
        </Line>
        <Line sku="S40016">
          <Description>stavordaka trivor mimarlo</Description>
          <Quantity>13</Quantity>
          <Price>547.91</Price>
        </Line>
        <Line sku="S8243">
          <Description>pelneot sen pelrenque trikavorzu</Description>
          <Quantity>7</Quantity>
          <Price>142.70</Price>
        </Line>
      </Lines>
      <Total currency="EUR">18873.50</Total>
    </Order>
    <Order id="79" priority="low">
      <Date>2026-11-07</Date>
      <Customer>
        <Id>C3911</Id>
        <Name>ren</Name>
        <Email>neboren@quequefi.example</Email>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S70133">
          <Description>fimarnesen vormi renque</Description>
          <Quantity>8</Quantity>
          <Price>334.94</Price>
        </Line>
        <Line sku="S50722">
          <Description>quebo</Description>
          <Quantity>8</Quantity>
          <Price>458.32</Price>
        </Line>
        <Line sku="S29453">
          <Description>renque martrisen</Description>
          <Quantity>12</Quantity>
          <Price>560.94</Price>
        </Line>
        <Line sku="S82449">
          <Description>sensta</Description>
          <Quantity>9</Quantity>
          <Price>488.46</Price>
        </Line>
        <Line sku="S19459">
          <Description>ka vorot vor dakaka ne trirenfimi</Description>
          <Quantity>15</Quantity>
          <Price>404.07</Price>
        </Line>
        <Line sku="S99073">
          <Description>ulzumar fipelneda kaot ne ren</Description>
          <Quantity>10</Quantity>
          <Price>546.69</Price>
        </Line>
      </Lines>
      <Total currency="EUR">29001.45</Total>
    </Order>
    <Order id="80" priority="normal">
      <Date>2026-06-27</Date>
      <Customer>
        <Id>C2221</Id>
        <Name>misenne bofi</Name>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S90859">
          <Description>ul zu</Description>
          <Quantity>9</Quantity>
          <Price>531.12</Price>
        </Line>
        <Line sku="S91400">
          <Description>nevor boultri marbopel</Description>
          <Quantity>12</Quantity>
          <Price>375.20</Price>
        </Line>
        <Line sku="S47779">
          <Description>stafi mi quenekaque</Description>
          <Quantity>14</Quantity>
          <Price>541.98</Price>
        </Line>
        <Line sku="S6219">
          <Description>pelkaka mikapelfi tri zumivor</Description>
          <Quantity>11</Quantity>
          <Price>133.05</Price>
        </Line>
        <Line sku="S90253">
          <Description>mar lopeltri renfidami marstatri zumar triquefi</Description>
          <Quantity>14</Quantity>
          <Price>437.18</Price>
        </Line>
      </Lines>
      <Total currency="EUR">24454.27</Total>
    </Order>
    <Order id="81" priority="low">
      <Date>2026-05-24</Date>
      <Customer>
        <Id>C3917</Id>
        <Name>mi tripelvorda</Name>
        <Country>FR</Country>
      </Customer>
      <Lines>
        <Line sku="S12389">
          <Description>marstada zu naïve da ulmarbo zustalo</Description>
          <Quantity>1</Quantity>
          <Price>541.19</Price>
        </Line>
        <Line sku="S20418">
          <Description>bopeltri renkamizu ot marque renmarfi</Description>
          <Quantity>19</Quantity>
          <Price>33.51</Price>
        </Line>
        <Line sku="S34257">
          <Description>otkasenque sta</Description>
          <Quantity>10</Quantity>
          <Price>430.75</Price>
        </Line>
        <Line sku="S15097">
          <Description>daka bo kastavorne otzu</Description>
          <Quantity>4</Quantity>
          <Price>401.14</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7089.94</Total>
    </Order>
    <Order id="82" priority="normal">
      <Date>2026-01-13</Date>
      <Customer>
        <Id>C1980</Id>
        <Name>ne ul kapel</Name>
        <Email>losta@lomar.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S889">
          <Description>pelmiren ul lovorkafi pelfimi pel</Description>
          <Quantity>13</Quantity>
          <Price>7.04</Price>
        </Line>
        <Line sku="S32267">
          <Description>staotnesta</Description>
          <Quantity>5</Quantity>
          <Price>95.18</Price>
        </Line>
        <Line sku="S78634">
          <Description>ot vorvorotbo Łódź stapelda da</Description>
          <Quantity>16</Quantity>
          <Price>354.54</Price>
        </Line>
        <Line sku="S61744">
          <Description>naïve ka</Description>
          <Quantity>16</Quantity>
          <Price>534.57</Price>
        </Line>
      </Lines>
      <Total currency="EUR">14793.18</Total>
    </Order>
    <Order id="83" priority="high">
      <Date>2026-04-26</Date>
      <Customer>
        <Id>C1778</Id>
        <Name>dadazupel zusennelo</Name>
        <Email>ulsta@zusta.example</Email>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S81736">
          <Description>pelstapelne ren senvorstaot daot sendamiren boul</Description>
          <Quantity>12</Quantity>
          <Price>140.64</Price>
        </Line>
        <Line sku="S18970">
          <Description>sta quemivor</Description>
          <Quantity>8</Quantity>
          <Price>260.70</Price>
        </Line>
        <Line sku="S69883">
          <Description>senfida tridami renvor fi otneque</Description>
          <Quantity>2</Quantity>
          <Price>127.36</Price>
        </Line>
        <Line sku="S3805">
          <Description>ulvorque kaotzu &lt;5 sta</Description>
          <Quantity>2</Quantity>
          <Price>50.09</Price>
        </Line>
        <Line sku="S48097">
          <Description>renkafine</Description>
          <Quantity>11</Quantity>
          <Price>73.46</Price>
        </Line>
      </Lines>
      <Total currency="EUR">4936.24</Total>
    </Order>
    <Order id="84" priority="normal">
      <Date>2026-10-07</Date>
      <Customer>
        <Id>C2696</Id>
        <Name>quetrivorul stafi</Name>
        <Email>ulkada@fi.example</Email>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S59058">
          <Description>otpelzu ren vormarquepel &lt;5</Description>
          <Quantity>8</Quantity>
          <Price>305.76</Price>
        </Line>
      </Lines>
      <Total currency="EUR">2446.08</Total>
    </Order>
    <Order id="85" priority="normal">
      <Date>2026-11-28</Date>
      <Customer>
        <Id>C2307</Id>
        <Name>quemida staloot</Name>
        <Email>marsen@bostaulpel.example</Email>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S93669">
          <Description>renren fi</Description>
          <Quantity>19</Quantity>
          <Price>102.85</Price>
        </Line>
        <Line sku="S58031">
          <Description>triulquevor zu pelpel nebo vorul</Description>
          <Quantity>18</Quantity>
          <Price>428.66</Price>
        </Line>
      </Lines>
      <Total currency="EUR">9670.03</Total>
    </Order>
    <Order id="86" priority="high">
      <Date>2026-07-28</Date>
      <Customer>
        <Id>C487</Id>
        <Name>triotul ulzuulmar</Name>
        <Email>ul@trizu.example</Email>
        <Country>IN</Country>
      </Customer>
      <Lines>
        <Line sku="S76337">
          <Description>fidarenot mitrisen pelboqueot</Description>
          <Quantity>9</Quantity>
          <Price>40.66</Price>
        </Line>
        <Line sku="S75497">
          <Description>zu</Description>
          <Quantity>19</Quantity>
          <Price>23.51</Price>
        </Line>
        <Line sku="S64800">
          <Description>nepelkazu vorkane trique ot</Description>
          <Quantity>1</Quantity>
          <Price>15.31</Price>
        </Line>
        <Line sku="S95164">
          <Description>stavorul</Description>
          <Quantity>6</Quantity>
          <Price>429.90</Price>
        </Line>
      </Lines>
      <Total currency="EUR">3407.34</Total>
    </Order>
    <Order id="87" priority="high">
      <Date>2026-03-10</Date>
      <Customer>
        <Id>C4917</Id>
        <Name>vorpel</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S23703">
          <Description>renlo Москва pelmiren pelvortriren otfi senbovor</Description>
          <Quantity>3</Quantity>
          <Price>323.72</Price>
        </Line>
        <Line sku="S5004">
          <Description>lonemarfi zurentri mifitri</Description>
          <Quantity>9</Quantity>
          <Price>11.40</Price>
        </Line>
        <Line sku="S24962">
          <Description>zusen fi senpelda senren zutriul renquestaka</Description>
          <Quantity>5</Quantity>
          <Price>472.29</Price>
        </Line>
        <Line sku="S75033">
          <Description>otmimar 東京 mar zuul</Description>
          <Quantity>20</Quantity>
          <Price>566.13</Price>
        </Line>
        <Line sku="S13378">
          <Description>marquedaque triulbo otfique</Description>
          <Quantity>17</Quantity>
          <Price>38.14</Price>
        </Line>
        <Line sku="S67368">
          <Description>quelovor ulsenren trifi daotsta ulren zurenulka</Description>
          <Quantity>12</Quantity>
          <Price>337.69</Price>
        </Line>
      </Lines>
      <Total currency="EUR">19458.47</Total>
    </Order>
    <Order id="88" priority="normal">
      <Date>2026-08-20</Date>
      <Customer>
        <Id>C1229</Id>
        <Name>ulvor ren</Name>
        <Email>ulfi@quekapel.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S52217">
          <Description>fitri milo</Description>
          <Quantity>10</Quantity>
          <Price>80.58</Price>
        </Line>
        <Line sku="S4681">
          <Description>senzu loda</Description>
          <Quantity>8</Quantity>
          <Price>297.90</Price>
        </Line>
        <Line sku="S64492">
          <Description>ren otbotri sen Москва mi</Description>
          <Quantity>4</Quantity>
          <Price>450.94</Price>
        </Line>
      </Lines>
      <Total currency="EUR">4992.76</Total>
    </Order>
    <Order id="89" priority="low">
      <Date>2026-06-24</Date>
      <Customer>
        <Id>C2146</Id>
        <Name>ultri pelmisen</Name>
        <Country>SE</Country>
      </Customer>
      <Lines>
        <Line sku="S8756">
          <Description>otquefi marulbolo sen nebo renmizu</Description>
          <Quantity>16</Quantity>
          <Price>297.12</Price>
        </Line>
        <Line sku="S53479">
          <Description>triquezuda vormizuda triquequemar marmarzu ulkaque otsenmi</Description>
          <Quantity>15</Quantity>
          <Price>219.56</Price>
        </Line>
      </Lines>
      <Total currency="EUR">8047.32</Total>
    </Order>
    <Order id="90" priority="normal">
      <Date>2026-06-23</Date>
      <Customer>
        <Id>C584</Id>
        <Name>marlomar midafista kaque</Name>
        <Email>stasensenren@queotsenvor.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S30041">
          <Description>mar ulnetri quezune</Description>
          <Quantity>10</Quantity>
          <Price>466.89</Price>
        </Line>
        <Line sku="S93020">
          <Description>kalo</Description>
          <Quantity>13</Quantity>
          <Price>29.60</Price>
        </Line>
        <Line sku="S30912">
          <Description>renkaul</Description>
          <Quantity>1</Quantity>
          <Price>321.53</Price>
        </Line>
        <Line sku="S60058">
          <Description>ot nefilo</Description>
          <Quantity>10</Quantity>
          <Price>306.53</Price>
        </Line>
        <Line sku="S18934">
          <Description>boka pelda zu</Description>
          <Quantity>20</Quantity>
          <Price>423.57</Price>
        </Line>
        <Line sku="S74994">
          <Description>stadastaka</Description>
          <Quantity>16</Quantity>
          <Price>599.36</Price>
        </Line>
      </Lines>
      <Total currency="EUR">26501.69</Total>
    </Order>
    <Order id="91" priority="normal">
      <Date>2026-12-09</Date>
      <Customer>
        <Id>C3513</Id>
        <Name>firen</Name>
        <Email>senvorda@pelstaot.example</Email>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S82607">
          <Description>ulsenboot fitrique pelkada mi</Description>
          <Quantity>11</Quantity>
          <Price>52.79</Price>
        </Line>
        <Line sku="S16784">
          <Description>losta sentri mipelmar tristaque mar ot</Description>
          <Quantity>16</Quantity>
          <Price>545.92</Price>
        </Line>
      </Lines>
      <Total currency="EUR">9315.41</Total>
    </Order>
    <Order id="92" priority="high">
      <Date>2026-02-06</Date>
      <Customer>
        <Id>C1391</Id>
        <Name>trizuda otzuvor bofika</Name>
        <Country>IN</Country>
      </Customer>
      <Lines>
        <Line sku="S35682">
          <Description>nezu sen ot ul</Description>
          <Quantity>12</Quantity>
          <Price>233.96</Price>
        </Line>
        <Line sku="S17804">
          <Description>bozudazu bomarsen otbomarka renmarsenka mar</Description>
          <Quantity>18</Quantity>
          <Price>250.64</Price>
        </Line>
        <Line sku="S6423">
          <Description>sensenqueka</Description>
          <Quantity>5</Quantity>
          <Price>230.09</Price>
        </Line>
        <Line sku="S46849">
          <Description>nekaboren marboboul bo otkafizu</Description>
          <Quantity>8</Quantity>
          <Price>119.17</Price>
        </Line>
      </Lines>
      <Total currency="EUR">9422.85</Total>
    </Order>
    <Order id="93" priority="low">
      <Date>2026-08-10</Date>
      <Customer>
        <Id>C1264</Id>
        <Name>bodabo sta mi</Name>
        <Email>sta@sta.example</Email>
        <Country>DE</Country>
      </Customer>
      <Lines>
        <Line sku="S62696">
          <Description>zu nene nezu</Description>
          <Quantity>4</Quantity>
          <Price>536.57</Price>
        </Line>
        <Line sku="S86501">
          <Description>fista ren vorulpelpel staot</Description>
          <Quantity>1</Quantity>
          <Price>392.93</Price>
        </Line>
        <Line sku="S58355">
          <Description>rendamarbo dabo staka nequeotlo</Description>
          <Quantity>8</Quantity>
          <Price>135.75</Price>
        </Line>
        <Line sku="S5194">
          <Description>vorbo</Description>
          <Quantity>15</Quantity>
          <Price>89.46</Price>
        </Line>
        <Line sku="S35162">
          <Description>ulul ne senpelstalo otnemista daloda ulne</Description>
          <Quantity>18</Quantity>
          <Price>23.40</Price>
        </Line>
        <Line sku="S38145">
          <Description>otzuotsta senzustafi fi miloren otmarzuda ulrenmi</Description>
          <Quantity>14</Quantity>
          <Price>74.62</Price>
        </Line>
      </Lines>
      <Total currency="EUR">6432.99</Total>
    </Order>
    <Order id="94" priority="normal">
      <Date>2026-04-02</Date>
      <Customer>
        <Id>C2491</Id>
        <Name>dadaul vor senquezumar</Name>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S34709">
          <Description>pelstaquepel nesen bolosta</Description>
          <Quantity>12</Quantity>
          <Price>132.76</Price>
        </Line>
      </Lines>
      <Total currency="EUR">1593.12</Total>
    </Order>
    <Order id="95" priority="normal">
      <Date>2026-03-20</Date>
      <Customer>
        <Id>C2712</Id>
        <Name>kastapel ulzutri sensenquemi</Name>
        <Email>marzuren@ren.example</Email>
        <Country>ES</Country>
      </Customer>
      <Lines>
        <Line sku="S41892">
          <Description>senot quefivorda</Description>
          <Quantity>7</Quantity>
          <Price>327.96</Price>
        </Line>
        <Line sku="S67216">
          <Description>ren kaot querensta nequemique</Description>
          <Quantity>9</Quantity>
          <Price>311.94</Price>
        </Line>
      </Lines>
      <Total currency="EUR">5103.18</Total>
    </Order>
    <Order id="96" priority="low">
      <Date>2026-09-24</Date>
      <Customer>
        <Id>C3695</Id>
        <Name>quemar</Name>
        <Email>nebo@ulzu.example</Email>
        <Country>GB</Country>
      </Customer>
      <Lines>
        <Line sku="S89429">
          <Description>ulsensen filokada otlo kakazu</Description>
          <Quantity>9</Quantity>
          <Price>453.06</Price>
        </Line>
        <Line sku="S18460">
          <Description>vorfibobo senvormarot dalo renne da boulrenren</Description>
          <Quantity>5</Quantity>
          <Price>414.96</Price>
        </Line>
        <Line sku="S2687">
          <Description>lomar senstaullo otfiul bo dada</Description>
          <Quantity>7</Quantity>
          <Price>588.72</Price>
        </Line>
        <Line sku="S5499">
          <Description>senrenrenul vorzudaot pelzuzu sta trikamifi ot</Description>
          <Quantity>11</Quantity>
          <Price>294.52</Price>
        </Line>
      </Lines>
      <Total currency="EUR">13513.10</Total>
    </Order>
    <Order id="97" priority="high">
      <Date>2026-05-13</Date>
      <Customer>
        <Id>C2938</Id>
        <Name>nerenbofi da</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S72678">
          <Description>pelulfi marsen mi pelfiot quebosenka</Description>
          <Quantity>18</Quantity>
          <Price>346.78</Price>
        </Line>
        <Line sku="S47921">
          <Description>ototren</Description>
          <Quantity>15</Quantity>
          <Price>313.71</Price>
        </Line>
        <Line sku="S65291">
          <Description>ka otpelotot pelvortri</Description>
          <Quantity>13</Quantity>
          <Price>589.58</Price>
        </Line>
        <Line sku="S59712">
          <Description>nestasta zupelzuul tri</Description>
          <Quantity>3</Quantity>
          <Price>131.51</Price>
        </Line>
        <Line sku="S52546">
          <Description>mar</Description>
          <Quantity>9</Quantity>
          <Price>365.86</Price>
        </Line>
        <Line sku="S23963">
          <Description>daot uldasta nene mi</Description>
          <Quantity>20</Quantity>
          <Price>246.92</Price>
        </Line>
      </Lines>
      <Total currency="EUR">27237.90</Total>
    </Order>
    <Order id="98" priority="high">
      <Date>2026-11-11</Date>
      <Customer>
        <Id>C3123</Id>
        <Name>Łódź tribo</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S4174">
          <Description>kaboda mi</Description>
          <Quantity>2</Quantity>
          <Price>34.94</Price>
        </Line>
        <Line sku="S58506">
          <Description>nekafimi vorvor</Description>
          <Quantity>19</Quantity>
          <Price>540.95</Price>
        </Line>
        <Line sku="S10660">
          <Description>bosenbolo sta lonemibo neboka</Description>
          <Quantity>12</Quantity>
          <Price>10.61</Price>
        </Line>
        <Line sku="S25048">
          <Description>mista</Description>
          <Quantity>9</Quantity>
          <Price>499.97</Price>
        </Line>
        <Line sku="S73355">
          <Description>filo tri fida quekabo stabomipel vorrenlo</Description>
          <Quantity>3</Quantity>
          <Price>119.95</Price>
        </Line>
      </Lines>
      <Total currency="EUR">15334.83</Total>
    </Order>
    <Order id="99" priority="high">
      <Date>2026-01-13</Date>
      <Customer>
        <Id>C234</Id>
        <Name>renvor renlo dakaul</Name>
        <Country>US</Country>
      </Customer>
      <Lines>
        <Line sku="S25724">
          <Description>kakaque ne kastabo pelotda queque</Description>
          <Quantity>4</Quantity>
          <Price>277.40</Price>
        </Line>
        <Line sku="S41339">
          <Description>ren</Description>
          <Quantity>20</Quantity>
          <Price>421.45</Price>
        </Line>
      </Lines>
      <Total currency="EUR">9538.60</Total>
    </Order>
    <Order id="100" priority="low">
      <Date>2026-10-16</Date>
      <Customer>
        <Id>C3926</Id>
        <Name>bo sen</Name>
        <Country>CN</Country>
      </Customer>
      <Lines>
        <Line sku="S10345">
          <Description>zuboren dafi miul trirenstaque</Description>
          <Quantity>14</Quantity>
          <Price>570.36</Price>
        </Line>
      </Lines>
      <Total currency="EUR">7985.04</Total>
    </Order>
  </b:Body>
</b:Batch>
