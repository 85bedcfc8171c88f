VAR coins = 5
VAR weight = 2.0
-> quay
== quay
Gulls wheel over the quay, and you have {coins} coins.
* [Buy a lamp]
  ~ coins -= 2
  The chandler wraps it in paper.
  -> quay
* [Ask about the ferry] "Noon," says the chandler. -> quay
+ [Board the ferry] The ferry leaves with {coins} coins and {5 / weight} bales. -> END
