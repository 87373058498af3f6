<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.03">
  <CstmrCdtTrfInitn>
    <GrpHdr>
      <MsgId>RUN-2026-10</MsgId>
      <CreDtTm>2026-10-20T09:30:00</CreDtTm>
      <NbOfTxs>7</NbOfTxs>
      <CtrlSum>14871.20</CtrlSum>
      <InitgPty><Nm>Example Works</Nm></InitgPty>
    </GrpHdr>
    <PmtInf>
      <PmtInfId>SUPPLIERS</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>4</NbOfTxs>
      <CtrlSum>1350.29</CtrlSum>
      <ReqdExctnDt>2026-10-22</ReqdExctnDt>
      <Dbtr><Nm>Example Works</Nm></Dbtr>
      <DbtrAcct><Id><Othr><Id>ACCOUNT-0</Id></Othr></Id></DbtrAcct>
      <DbtrAgt><FinInstnId><BIC>EXAMDEFFXXX</BIC></FinInstnId></DbtrAgt>
      <CdtTrfTxInf>
        <PmtId><EndToEndId>INV-1</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="EUR">0.10</InstdAmt></Amt>
        <Cdtr><Nm>Alder &amp; Sons</Nm></Cdtr>
        <CdtrAcct><Id><Othr><Id>ACCOUNT-1</Id></Othr></Id></CdtrAcct>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId><EndToEndId>INV-2</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="EUR">0.20</InstdAmt></Amt>
        <Cdtr><Nm>Birch Tools</Nm></Cdtr>
        <CdtrAcct><Id><Othr><Id>ACCOUNT-2</Id></Othr></Id></CdtrAcct>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId><EndToEndId>INV-3</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="CHF">1250</InstdAmt></Amt>
        <Cdtr><Nm>Cedar AG</Nm></Cdtr>
        <CdtrAcct><Id><Othr><Id>ACCOUNT-3</Id></Othr></Id></CdtrAcct>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId><EndToEndId>INV-4</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="EUR">99.99</InstdAmt></Amt>
        <Cdtr><Nm>Dogwood Freight</Nm></Cdtr>
        <CdtrAcct><Id><Othr><Id>ACCOUNT-4</Id></Othr></Id></CdtrAcct>
      </CdtTrfTxInf>
    </PmtInf>
    <PmtInf>
      <PmtInfId>LANDLORDS-AND-UTILITIES-OF-OCTOBER</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>3</NbOfTxs>
      <CtrlSum>13520.91</CtrlSum>
      <ReqdExctnDt>2026-10-30</ReqdExctnDt>
      <Dbtr><Nm>Example Works</Nm></Dbtr>
      <DbtrAcct><Id><Othr><Id>ACCOUNT-0</Id></Othr></Id></DbtrAcct>
      <DbtrAgt><FinInstnId><BIC>EXAMDEFFXXX</BIC></FinInstnId></DbtrAgt>
      <CdtTrfTxInf>
        <PmtId><EndToEndId>INV-5</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="EUR">12000.01</InstdAmt></Amt>
        <Cdtr><Nm>Elm Estates</Nm></Cdtr>
        <CdtrAcct><Id><Othr><Id>ACCOUNT-5</Id></Othr></Id></CdtrAcct>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId><EndToEndId>INV-6</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="CHF">820.4</InstdAmt></Amt>
        <Cdtr><Nm>Fir Power</Nm></Cdtr>
        <CdtrAcct><Id><Othr><Id>ACCOUNT-6</Id></Othr></Id></CdtrAcct>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId><EndToEndId>INV-7</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="EUR">700.50</InstdAmt></Amt>
        <Cdtr><Nm>Gum Water</Nm></Cdtr>
        <CdtrAcct><Id><Othr><Id>ACCOUNT-7</Id></Othr></Id></CdtrAcct>
      </CdtTrfTxInf>
    </PmtInf>
  </CstmrCdtTrfInitn>
</Document>
