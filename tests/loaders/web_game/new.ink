# version: 2
VAR pence = 50
VAR weight = 4.0
-> harbour
== harbour
Gulls wheel over the quay, and you have {pence} pence.
* [Feed the gulls]
  ~ weight -= 1
  -> harbour
* [Buy a lamp]
  ~ pence -= 20
  The chandler wraps it in paper.
  -> harbour
* [Ask about the ferry] "At one," says the chandler. -> harbour
+ [Board the ferry] The ferry leaves with {pence} pence and {5 / weight} bales. -> END
