"""The words with which an answer may surround its value and still simply state it.

An answer is verified only when every word of it is listed for one language. So no word may be added that denies,
doubts, compares, scales or tells of a failure. A word that is missing here makes an answer `unresolved`, and no more.

`order/s` stands for "order" and "orders", and `_` for a space.
"""

from typing import NamedTuple


class Language(NamedTuple):
    """The words of one language that may stand around a value in an answer."""

    states: str
    """May stand right before a value of any type: "the total *is* 7"."""
    labels: str
    """Names of the value itself. They may stand before it at the start of a sentence: "*total* 7"."""
    things: str
    """What is counted or priced. A number right after one is its name, and not the answer: "*order* 7"."""
    asides: str
    """They change nothing, and are skipped: "there are *exactly* 7"."""
    others: str
    """Harmless anywhere but right before the value."""
    money: str = ""
    """May stand right before an amount. The next three likewise."""
    date: str = ""
    duration: str = ""
    url: str = ""
    years: str = ""
    """A year right after one of these says when, and is not the answer."""
    none: str = ""
    """Right before a thing, these say that there are 0 of it."""
    conjunction: str = ""
    """Stands before the last item of a list."""
    decimal: str = "comma"


LANGUAGES = {
    "en": Language(
        states="""is are was were will_be it's that's there's here's equals has have had contains holds includes
            shows lists reads says found counted got see returned costs cost come_to comes_to came_to amounts_to
            adds_up_to totals totaled totalled total_of paid spent placed made received bought purchased ordered sold
            wrote earned charged refunded rated weighs takes took lasts lasted""",
        labels="""answer result/s total/s subtotal count number/s sum amount/s price/s cost/s value/s quantity balance
            date/s duration time length rating score id url link address fare fee/s revenue distance deadline""",
        things="""order/s item/s product/s review/s customer/s user/s member/s account/s record/s row/s entr/y/ies
            result/s match/es message/s email/s mail/s notification/s comment/s post/s repl/y/ies thread/s issue/s
            ticket/s task/s project/s repositor/y/ies repo/s commit/s branch/es request/s contributor/s follower/s
            star/s vote/s like/s point/s view/s file/s folder/s document/s page/s report/s invoice/s payment/s
            transaction/s refund/s purchase/s sale/s subscription/s plan/s unit/s piece/s cop/y/ies book/s article/s
            photo/s image/s video/s song/s track/s album/s movie/s film/s event/s meeting/s appointment/s booking/s
            reservation/s room/s hotel/s night/s guest/s passenger/s seat/s flight/s train/s bus/es trip/s journey/s
            route/s stop/s station/s store/s shop/s restaurant/s cit/y/ies countr/y/ies person people employee/s
            student/s contact/s lead/s compan/y/ies team/s group/s categor/y/ies tag/s label/s option/s offer/s job/s
            listing/s course/s package/s parcel/s shipment/s deliver/y/ies cart basket inbox list/s table/s site
            website dashboard stock search name/s title/s author/s mug/s cup/s shirt/s shoe/s bag/s box/es bottle/s
            laptop/s phone/s drive walk ride day/s week/s month/s year/s hour/s minute/s km kilomet/er/ers/re/res
            mile/s kg""",
        asides="exactly precisely currently now altogether in_total in_all overall just only still indeed",
        others="""the a an this that these those my your our their its his her it there here i you we they he she
            i've you've 's of for in on at to from with by and as so all been final grand correct current new
            unread open closed pending completed complete cancelled canceled active approved shipped delivered
            matching available registered requested following latest last first next most_recent cheapest average
            shipping tax travel driving walking due release start end departure arrival check-in check-out
            done finished successfully checked added created submitted confirmed booked listed shown displayed
            published released updated scheduled located according_to based_on including yes ok okay sure merge pull
            let_me_know if_you_need_anything_else""",
        money="for priced_at sells_for",
        date="on due dated scheduled_for booked_for arrives will_arrive",
        duration="arrives_in runs_for lasts_for",
        url="at visit here",
        years="in for",
        none="no",
        conjunction="and",
        decimal="point",
    ),
    "de": Language(
        states="""ist sind war waren gibt gibt_es beträgt betrug lautet kostet kosten hat haben habe hast enthält
            zeigt dauert dauerte""",
        labels="""antwort ergebnis summe gesamtsumme gesamtbetrag gesamtpreis gesamt betrag preis anzahl wert datum
            lieferdatum dauer fahrzeit link adresse""",
        things="""bestellung/en artikel/n produkt/e bewertung/en kunde/n benutzer nutzer eintrag einträge treffer
            ergebnisse nachricht/en e-mail/s kommentar/e rechnung/en datei/en dokument/e seite/n ticket/s aufgabe/n
            buchung/en zimmer nächte person/en stück warenkorb liste konto fahrt flug lieferung termin tag/e""",
        asides="genau insgesamt derzeit aktuell zurzeit",
        others="""der die das den dem des ein/e/er/em/en es ich sie du wir ihr/e/em/er dein/e/em im in von für auf
            und wurde/n wird gefunden offene/n neue/n ungelesene/n aufgegeben geliefert erstellt bezahlt erledigt""",
        money="für",
        date="am der den",
        url="unter siehe",
        conjunction="und",
    ),
    "fr": Language(
        states="est sont était est_de était_de y_a a ai avez ont coûte coûtent s'élève_à contient trouvé dure",
        labels="réponse résultat total montant prix nombre somme valeur date durée lien adresse",
        things="""commande/s article/s produit/s avis client/s utilisateur/s résultats message/s commentaire/s
            facture/s fichier/s document/s page/s billet/s tâche/s réservation/s chambre/s nuit/s personne/s
            élément/s panier liste compte trajet vol livraison jour/s""",
        asides="exactement au_total en_tout actuellement",
        others="""le la les l' un une des du de d' il elle ce c' cela j' vous votre vos dans sur en et été passée
            livrée prévue final/e totale en_attente nouveaux nouvelles""",
        money="pour",
        date="le",
        url="voir",
        years="en",
        conjunction="et",
    ),
    "es": Language(
        states="""es son era fue hay es_de fue_de tiene/s/n cuesta/n costó asciende_a contiene encontré encontrado
            encontraron dura total_de""",
        labels="respuesta resultado total importe monto precio número cantidad suma valor fecha duración enlace",
        things="""pedido/s artículo/s producto/s reseña/s cliente/s usuario/s resultados mensaje/s comentario/s
            factura/s archivo/s documento/s página/s billete/s tarea/s reserva/s habitaciones noche/s persona/s
            elemento/s carrito lista cuenta viaje vuelo entrega día/s""",
        asides="exactamente en_total actualmente",
        others="el la los las un una de del en su/s tu/s se he y final pendiente/s nuevo/s realizó llega llegará",
        money="por",
        date="el",
        years="en",
        conjunction="y",
    ),
    "pt": Language(
        states="é são era foi há existem é_de foi_de tem têm custa/m custou contém encontrei dura total_de",
        labels="resposta resultado total valor preço número quantidade soma data duração link",
        things="""pedido/s encomenda/s item itens artigo/s produto/s avaliações cliente/s usuário/s resultados
            mensagem mensagens comentário/s fatura/s arquivo/s documento/s página/s tarefa/s reserva/s noite/s
            pessoa/s carrinho lista conta viagem voo entrega dia/s""",
        asides="exatamente no_total ao_todo atualmente",
        others="o a os as um uma de do/s da/s no na em seu sua você e final pendente/s novo/s feito",
        money="por",
        date="em",
        years="em",
        conjunction="e",
    ),
    "it": Language(
        states="è sono era è_di c'è ha hai costa/no ammonta_a contiene trovato dura totale_di",
        labels="risposta risultato totale importo prezzo numero quantità somma valore data durata link",
        things="""ordin/e/i articol/o/i prodott/o/i recension/e/i client/e/i utent/e/i risultati messagg/io/i
            comment/o/i fattur/a/e file document/o/i pagin/a/e bigliett/o/i prenotazion/e/i nott/e/i person/a/e
            carrello lista viaggio volo consegna giorn/o/i""",
        asides="esattamente in_totale in_tutto attualmente",
        others="il lo la i gli le l' un una di del della dell' nel nella ci ho tuo e finale nuovi stato effettuato",
        money="per",
        date="il l'",
        years="nel",
        conjunction="e",
    ),
    "nl": Language(
        states="is zijn was waren bedraagt kost/en heeft hebt heb bevat duurt",
        labels="antwoord resultaat totaal totaalbedrag bedrag prijs aantal waarde datum duur link",
        things="""bestelling/en artikel/en product/en beoordeling/en klant/en gebruiker/s resultaten bericht/en factuur
            facturen bestand/en document/en pagina pagina's taak taken nacht/en personen winkelwagen lijst reis
            levering dag/en""",
        asides="precies in_totaal momenteel",
        others="de het een er ik je u uw van in en totale nieuwe openstaande gevonden geplaatst geleverd wordt",
        money="voor",
        date="op",
        years="in",
        conjunction="en",
    ),
    "ru": Language(
        states="""— это есть у_вас найден/о/а нашёл нашел составляет составил/а стоит стоят равен равна равно
            содержит занимает длится""",
        labels="ответ результат итог/о сумма цена стоимость количество число значение дата время ссылка",
        things="""заказ/а/ов/е товар/а/ов отзыв/а/ов клиент/а/ов пользовател/ь/я/ей запис/ь/и/ей результат/а/ов
            сообщени/е/я/й пис/ьмо/ьма/ем комментари/й/я/ев счёт файл/а/ов документ/а/ов страниц/а/ы/е билет/а/ов
            задач/а/и ноч/ь/и/ей человек/а штук/а/и шт корзин/а/е/ы списке поездк/а/и доставк/а/и день дня дней""",
        asides="ровно всего сейчас",
        others="в на я и общая общее итоговая новых непрочитанных ваш/а/его/ей был/а/о",
        money="за",
        date="оформлен доставлен создан",
        conjunction="и",
    ),
    "zh": Language(
        states="是 为 為 有 共 共计 共計 找到 找到了 需要",
        labels="""答案 结果 結果 总计 總計 合计 合計 总价 總價 总额 总数 金额 金額 价格 價格 数量 數量
            日期 时间 時間 链接""",
        things="""订单 訂單 商品 产品 產品 评论 評論 客户 用户 记录 記錄 消息 邮件 文件 页面 任务 购物车
            个 個 件 条 條 笔 筆 张 封 位 项 本""",
        asides="总共 總共 一共 目前",
        others="的 我 您 你 中 里 新 未读 总 送达 发货",
        conjunction="和",
        decimal="point",
    ),
    "ja": Language(
        states="は が",
        labels="答え 回答 結果 合計 金額 価格 値段 料金 件数 数 日付 配達日 所要時間 リンク",
        things="注文 商品 レビュー 顧客 ユーザー メッセージ メール ファイル ページ タスク カート 件 個 人 冊 枚 つ",
        asides="全部で 合計で 現在 ちょうど",
        others="の に には です でした あります ありました 見つかりました 未読 ご",
        decimal="point",
    ),
}

PUNCTUATION = "\"'`*_“”„‘’«»‹›()[]{}#「」（）✅✓✔"
"""Dresses a value, and says nothing about it. Not `?`, `~`, `<`, `%`, `+` or a dash, which do."""
SENTENCE_ENDS = ".,;!。、，；！"
COLONS = ":：="

LEAD_IN = r"(?:the |my )?(?:final )?(?:answer|result)[*_]*(?: is\b:?|:)"
"""A pattern. What follows a match may be taken for the whole of an answer in words."""

NO_ANSWER = "no answer"
"""An answer that is only this gives no value, not even 0. The runner puts it for an agent that gave none."""

EMPTY_LIST = ("", "none", "null", "nothing")
"""An answer that is one of these, and no more, is the empty list."""
MAY_MEAN_EMPTY = """no not none nothing empty zero 0 n/a kein keine keiner keines nichts leer aucun aucune rien vide
    ninguno ninguna ningún nada nenhum nenhuma nessuno nessuna nessun niente geen niets"""
"""An answer with one of these may mean the empty list, so it does not fail. It is not verified either."""

COMMON_ENGLISH = """able about above access after again allowed almost also although am another any anything appear/s
    approximately around ask/ed attempt/s/ed available back because before believe below between blocked both browser
    but button can can't cannot captcha click/ed continue could couldn't crashed data denied details determine did
    didn't do does doesn't don't down each either else empty enough error/s estimate every exist/s expired fail/ed/s
    failure few fewer field find form further gave get give go going good guess happened help how however i'm if
    impossible information instead into isn't kept know least less limit load/ed/ing locate log logged login look/ed/s
    many maximum may maybe me might missing more most much must n/a na navigate/d nearly need/s/ed neither never no
    none nor not nothing null occurred off old or other out over per perhaps permission please possible possibly
    previous/ly probably problem provide/d question ran rather reach/ed really required retrieve roughly run said same
    seem/s server session several should show sign signed since some something sorry step/s stopped stuck such sure
    tell than them then think through timed timeout too tried tries try unable unavailable unclear under unfortunately
    unknown unsure until up us used very visible wait want wasn't way went what when where whether which while who why
    will without won't work/ed would wrong yet"""
"""Shows that a text is English, in which numbers and dates can be read, so that a value which was not found is not
there. It may help to fail an answer, and never to verify one."""
VERB_ENDINGS = ("ed", "ing")
"""An unknown word that ends so, in an English text, is taken not to be a number."""
