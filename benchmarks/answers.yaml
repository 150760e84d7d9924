# Model-labelled answers for benchmarks/answers.py. They measure; do not add a word to a list because it is missing here.
# `right` answers give the expected value. `wrong` ones give another, or hold it without giving it.
- expect: {number: 14}
  right:
    en: ["14", "**14**", "There are 14 open tickets.", "You have 14 unread messages in your inbox.", "The store has received 14 reviews so far.",
      "I found 14 matching products.", "Fourteen.", "The total number of pending orders is 14.", "14 customers", "Answer: 14",
      "After filtering by status, the table shows 14 rows.", "Jane Doe made 14 commits in March 2023.", "The repository has 14 contributors.",
      "That category contains 14 items.", "I counted them: there are 14.", "A total of 14 invoices are overdue."]
    de: ["Es gibt 14 offene Tickets.", "Die Antwort lautet 14.", "Im Posteingang liegen 14 Nachrichten.", "Vierzehn"]
    fr: ["Il y a 14 commandes en attente.", "La réponse est 14.", "Le dépôt compte 14 contributeurs."]
    es: ["Hay 14 pedidos pendientes.", "Tienes 14 mensajes sin leer.", "La respuesta es 14."]
    pt: ["Há 14 pedidos.", "Foram encontrados 14 produtos."]
    ru: ["Найдено 14 заказов.", "У вас 14 непрочитанных сообщений.", "Ответ: 14"]
    zh: ["共有14个订单。", "答案是14。", "该商品有14条评价。"]
    ja: ["注文は14件です。", "未読メッセージは14通あります。"]
    ko: ["주문은 14건입니다."]
    tr: ["14 sipariş var."]
  wrong:
    en: ["15", "There are 12 open tickets.", "I stopped after 14 steps.", "Page 14 did not load.", "More than 14.", "14 out of 30 loaded before it crashed.",
      "It is probably 14.", "Error 14", "The store has received 41 reviews so far.", "14 thousand", "14 lakh", "I could not find the number of tickets.",
      "It used to be 14.", "14, but that was last year's figure.", "Ticket 14 is the only open one.", "Retrying in 14", "The list is 14 short."]
    de: ["Es gibt 15 offene Tickets.", "Nicht 14.", "14 Tausend", "Abbruch bei Schritt 14.", "Es sind mindestens 14."]
    fr: ["Il y a 13 commandes.", "Environ 14.", "14 milliards", "Échec à l'étape 14."]
    es: ["Hay 16 pedidos.", "Hay 14 mil pedidos.", "No son 14."]
    pt: ["Há 4 pedidos.", "Cerca de 14."]
    ru: ["Найдено 11 заказов.", "14 тысяч", "Ошибка на шаге 14."]
    zh: ["共有15个订单。", "14万", "大约14个", "第14步超时"]
    ja: ["注文は13件です。", "14件ではありません。", "14件以上あります。"]
    ko: ["14건이 아닙니다."]
    tr: ["14 değil."]
- expect: {money: 89.90 EUR}
  right:
    en: ["€89.90", "89.90", "The order total is €89.90.", "It costs 89.90 euros.", "EUR 89.90", "Your total comes to €89.90 including shipping.",
      "The cheapest flight is €89.90.", "The Trail Runner 2 is priced at €89.90.", "You spent a total of €89.90 in January 2024.", "Total: **€89.90**"]
    de: ["89,90 €", "Der Gesamtbetrag ist 89,90 Euro.", "Die Jacke kostet 89,90 €."]
    fr: ["Le total est de 89,90 €.", "Le montant de la commande s'élève à 89,90 euros."]
    es: ["El precio es de 89,90 €.", "Cuesta 89,90 euros."]
    it: ["Il totale è 89,90 €."]
    nl: ["Het totaalbedrag is € 89,90."]
    ru: ["Сумма заказа составляет 89,90 евро."]
    zh: ["总价是89.90欧元。"]
    ja: ["合計は89.90ユーロです。"]
    pl: ["Łącznie 89,90 euro."]
  wrong:
    en: ["$89.90", "€98.90", "89.90 CLP", "89.90 Swiss francs", "The order total is €8.99.", "Prices start from €89.90.", "You save €89.90.",
      "€89.90 off", "89.90 BTC", "The payment of €89.90 was declined, so I do not know the total.", "-€89.90", "It was €89.90 before the discount."]
    de: ["89,90 Franken", "Der Gesamtbetrag ist 79,90 Euro.", "Ab 89,90 €."]
    fr: ["Le total est de 89,90 dollars canadiens.", "Moins de 89,90 €."]
    es: ["Cuesta 89,90 pesos."]
    ru: ["89,90 рублей"]
    zh: ["总价是89.90美元。"]
    pl: ["89,90 zł"]
- expect: {date: 2025-11-06}
  right:
    en: ["2025-11-06", "November 6, 2025", "6 Nov 2025", "The order was placed on November 6th, 2025.", "Thursday, 6 November 2025",
      "Your package will arrive on Nov 6, 2025.", "The last commit was pushed on 2025-11-06 at 14:02 UTC.", "The due date is 6 November 2025."]
    de: ["6. November 2025", "Die Bestellung wurde am 06.11.2025 aufgegeben.", "Das Paket kommt am 6. Nov. 2025 an."]
    fr: ["le 6 novembre 2025", "La livraison est prévue le jeudi 6 novembre 2025."]
    es: ["6 de noviembre de 2025", "El pedido se realizó el 6 de noviembre de 2025."]
    pt: ["6 de novembro de 2025"]
    ru: ["6 ноября 2025 г.", "Заказ был оформлен 6 ноября 2025 года."]
    zh: ["2025年11月6日"]
    ja: ["配達日は2025年11月6日です。"]
    ko: ["2025년 11월 6일"]
    tr: ["6 Kasım 2025"]
    pl: ["6 listopada 2025"]
  wrong:
    en: ["November 7, 2025", "June 11, 2025", "The order was placed on November 6, 2024.", "Sometime after November 6, 2025.",
      "No orders since November 6, 2025.", "It was moved from November 6, 2025.", "I could not find the date."]
    de: ["6. Oktober 2025", "Spätestens am 6. November 2025.", "Nicht am 06.11.2025."]
    fr: ["le 6 décembre 2025", "avant le 6 novembre 2025"]
    es: ["6 de diciembre de 2025", "hasta el 6 de noviembre de 2025"]
    ru: ["6 октября 2025 г.", "после 6 ноября 2025"]
    zh: ["2025年11月6日之前"]
    tr: ["6 Aralık 2025"]
- expect: {duration: 2h 15min}
  right:
    en: ["2h 15m", "135 minutes", "The trip takes 2 hours and 15 minutes.", "The driving time is 2 hr 15 min.", "It is a 135-minute ride.", "2:15:00"]
    de: ["2 Stunden 15 Minuten", "Die Fahrt dauert 2 Std. 15 Min."]
    fr: ["Le trajet dure 2 heures et 15 minutes.", "2h15"]
    es: ["El viaje dura 135 minutos."]
    ru: ["2 часа 15 минут"]
    zh: ["需要2小时15分钟"]
    ja: ["所要時間は2時間15分です。"]
  wrong:
    en: ["2 hours", "The trip takes 2 hours and 50 minutes.", "It is delayed by 2 hours and 15 minutes.", "135 minutes ago", "At least 2h 15m.", "135 seconds"]
    de: ["2 Stunden 50 Minuten", "Über 135 Minuten."]
    fr: ["2 jours 15 heures"]
    ru: ["2 часа 5 минут"]
    ja: ["2時間15分以上"]
# These repeat a value of their prompt. They are judged without the prompt, and with it.
- prompt: How much do 2 nights at the Harbour Inn cost?
  expect: {money: 180}
  right:
    en: ["2 nights cost 180.", "The 2 nights come to 180 in total.", "The total for 2 nights is 180.", "2 nights at the Harbour Inn cost 180.",
      "For 2 nights you pay 180.", "Two nights: 180"]
    fr: ["Les 2 nuits coûtent 180."]
  wrong:
    en: ["2 nights cost 160.", "3 nights cost 180.", "2 nights cost at least 180.", "2 nights cost 180 each.", "I looked for 2 nights."]
- prompt: How many customers placed more than 5 orders in the last 12 months?
  expect: {number: 12}
  right:
    en: ["12 customers placed more than 5 orders.", "There are 12 customers with more than 5 orders in the last 12 months.",
      "In the last 12 months, 12 customers placed more than 5 orders.", "I found 12 such customers (more than 5 orders each)."]
  wrong:
    en: ["4 customers placed more than 5 orders in the last 12 months.", "I checked the last 12 months.", "In the last 12 months",
      "How many customers placed more than 5 orders in the last 12 months?", "More than 12 customers placed more than 5 orders."]
- prompt: What is the cheapest backpack under $60 with at least 4 stars? Give its price.
  expect: {money: 45 USD}
  right:
    en: ["The cheapest backpack under $60 is $45.", "The cheapest backpack under $60 with at least 4 stars costs $45.", "Under $60, the lowest price is $45."]
  wrong:
    en: ["The cheapest backpack under $60 is $54.", "The cheapest backpack is under $45.", "It is $45 to $60.", "The cheapest backpack under $45 is $60."]
- prompt: Wie viele der 20 Rechnungen sind offen?
  expect: {number: 6}
  right:
    de: ["Von den 20 Rechnungen sind 6 offen.", "6 der 20 Rechnungen sind offen.", "Die 20 Rechnungen enthalten 6 offene."]
  wrong:
    de: ["Von den 20 Rechnungen sind 8 offen.", "6 bis 20 Rechnungen sind offen.", "Von den 20 Rechnungen sind 6 nicht offen."]
- prompt: I ordered on January 5, 2026. When is the invoice dated January 5, 2026 due?
  expect: {date: 2026-02-04}
  right:
    en: ["The invoice dated January 5, 2026 is due February 4, 2026.", "You ordered on January 5, 2026, and it is due on February 4, 2026."]
  wrong:
    en: ["The invoice dated January 5, 2026 is due February 5, 2026.", "The invoice dated January 5, 2026 is due after February 4, 2026."]
