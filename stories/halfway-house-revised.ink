# title: Halfway House
# author: inkterm

VAR tide = 0        // inches of water over the causeway
VAR oil = 4         // hours left in the lamp
VAR courage = 2
VAR trust = 0       // how far your guest will confide in you
VAR cat_found = false
VAR guest = "nobody"
VAR outside = "nobody"

LIST pack = rope, matches, blanket, rum, key, page
LIST known = sisters, forgery, her_secret, the_truth

-> arrival

=== arrival ===
The causeway to Sule is three miles long, and twice a day it is the bottom of the sea. Halfway along, on eight tarred legs, stands a house with two doors.
You have been its keeper for about a minute.
The last keeper, Mrs Odell, held the post for forty years and asked for you by name, though you never met. She has left a note under the teapot.
*   [Read Mrs Odell's note]
*   [See if the tea is still warm]
    It is. You passed nobody on the road. You pour a cup, feel better for it, and read.
    ~ courage++
-   <i>Keep the lamp lit. Ring for anyone on the sands. When the water is up, open ONE door and leave the other barred, or the sea will walk through and take the house with it.</i>
    And underneath, in pencil: <i>Expect company. I am sorry. I could not think how else to do it.</i>
*   "How else to do what?"[] you ask the teapot.
    It keeps her confidence.
*   [Look out at the water]
    You have never liked it. You were found beside it, the orphanage said, four years old, with a rope burn under each arm and nothing to say for yourself.
    You look at it until it is only water.
    ~ courage++
-   -> postman

=== postman ===
A bicycle bell. The Sule postman is going home to the mainland, ahead of the water, and he does not so much stop as ride in a small circle outside your step.
"You'll be the new one," he says. "You've grown."
- (circling)
*   "Have we met?"
    "I'd not say met. You were in a mailbag at the time." He goes round again. "It was the only dry thing she had. I was told to ask no questions, and I was new, so I didn't."
*   "Where has Mrs Odell gone?"
    "Not far. She's never been far." He goes round again. "Forty years, and not so much as a postcard. Then Monday she gives me two letters, same handwriting, one for each end of the road. And Tuesday she packs."
*   "Has anyone ever drowned out here?"
    "Just the one in her time. Col Garrow, walking home from a dance. Never even got as far as the house, she told the coroner." He goes round again. "Funny thing. I found his bootprints next morning, in the tar on her roof."
*   {circling > 1} "You'd better get on."
    -> leaving
-   {circling < 2: -> circling}
- (leaving)
He looks at the horizon, where a thin bright line has been ruled that was not there before, and stands up on his pedals.
"Get that bell seen to," he calls back. "It's not rung right since. You'd think she had something stuck up it."
*   [Watch him out of sight]
    He gets smaller for a long time. Then there is nobody in any direction, and you are in charge of it.
*   [Go in and bar the doors]
    There is a bar for each, black with handling. The floor between them has been worn into a shallow trench, by somebody walking from one to the other, and back, for years.
-   The light is going. There is time to do a few things properly, and no more.
    -> house

=== house ===
{tide >= 16: -> nightfall}
<- cupboard(-> chore_done)
*   [Find out what is scratching under the stove]
    A cat, the colour of wet slate, lying on the matches. It is not in the inventory. It looks at one door, then at the other, then at you.
    ~ cat_found = true
    ~ pack += matches
    ~ courage++
*   [Climb the ladder to the loft]
    A cot, a hatch in the roof, and forty feet of rope. The rope has been oiled every year and, by the look of it, used once. You put it over your shoulder.
    ~ pack += rope
*   [Read the keeper's ledger]
    Forty years of weather and lost sheep. One leaf has been cut out, very neatly, thirty-one years ago tonight.
    The blotter is newer. Held to the window, it says the same thing twice: <i>Your sister is dying. Come Thursday.</i>
    Today is Thursday.
    ~ known += forgery
*   [Fill the lamp to the brim]
    The lamp hangs in the gable, as big as a calf. You feed it the whole can, and it lays a yellow road across the sands in both directions.
    ~ oil += 3
*   [Try the fog bell]
    It says <i>tock</i>. You reach up inside, and find that someone has tied a small brass key to the clapper.
    Without it, the bell can be heard in two parishes.
    ~ pack += key
*   (wound) [Wind the tide clock]
    It has one hand and a painted moon. The case is locked, and deeper than the works can need.
    {pack ? key:
        -> open_clock ->
    - else:
        Something inside slides when you tilt it.
    }
*   {wound and pack ? key and pack !? page} [Try the key in the clock]
    -> open_clock ->
- (chore_done)
    -> water_rises(4) ->
    -> house

= cupboard(-> back)
*   [Go through the cupboard]
    One blanket, grey. One bottle, marked <i>FOR THE DROWNED</i>, a third gone. You take both.
    ~ pack += (blanket, rum)
    -> back

=== open_clock ===
The key turns. Behind the painted moon is a leaf from the ledger, folded small.
<i>Two knocks. Opened landward to Col Garrow, 19, in good time and dry to the knee. He needed no bell. Bade him sit. Then he heard the other door, and went up through the hatch with my rope.</i>
<i>He got the child onto the roof. I had the other end of the rope, and I could not hold them both. I shall say he never came.</i>
You read it again. Under your arms, two old scars have begun to itch.
~ pack += page
~ known += the_truth
~ courage++
->->

// A tunnel: whatever you do, the tide comes in and the lamp burns down.
=== water_rises(inches) ===
~ tide += inches
{tide % 8 == 0 and oil > 0:
    ~ oil--
}
{stopping:
-   Outside, the sands have begun to shine.
-   The ruts in the causeway fill, and join hands.
-   Something nudges one leg of the house, then tries the next.
-   The road is gone. There is only a row of posts, wading out to sea.
-   The floor has started to breathe.
-   A cup walks to the edge of the table, and thinks about it.
-   Spray comes up between the boards, in a neat straight line.
-   {~The house groans, and holds.|The wind goes up a note.|Salt water drips from the rafters.}
}
->->

=== nightfall ===
The last of the day goes down behind Sule. You are about to think of supper when you see, a quarter of a mile out, on the only piece of sand that is left, somebody short and pale, standing perfectly still.
*   [Ring the bell]
    {pack ? key:You ring until the cups sing on their hooks.|<i>Tock</i>, says the bell. <i>Tock, tock.</i> It is like trying to raise the alarm with a boiled egg.} The figure lifts its head, and goes on chewing.
*   [Get the telescope]
    It is tied to the window with string, and the brass is worn bright in the shape of another person's hand. You find sky, sea, sky, and then a long, calm, stupid face.
-   It is a sheep. The note says <i>anyone</i>.
*   (fetched) [Go out and fetch it]
    The water is only over your ankles, but it takes hold of them like someone who knows you. You carry the sheep back across your shoulders, looking at nothing but the lamp. It settles under the table with the ease of a regular.
*   [Shout advice]
    You recommend the mainland. The sheep hears you out. Then it steps into the sea and walks off towards Sule, no more than knee deep, along some ridge that is on none of the charts.
-   That leaves the ledger, which has to be written up by nine. Mrs Odell has ruled tonight's line for you. In the column headed <i>Persons</i> she has begun a figure, and thought better of it, and there is a small hole where she rubbed it out.
*   [Put down the weather]
    <i>Wind north-west, rising. Fog later.</i> You look back a page to see if that is the style, and it is. Whatever she did out here for forty years, she did it between one remark about the wind and the next.
*   [Put down the sheep]
    <i>One sheep, {fetched:saved|advised}.</i> It looks well. You blot it, and for as long as the ink takes to dry you feel that you might be equal to the post.
*   [Hold the hole up to the lamp]
    It was a 2. She pressed hard, and went over it more than once, as people do when they have had a long time to think about a number.
-   Looking for the bread knife, you find the pencil marks. They go up the post between the two doors, each with a date, and the date is always tonight's. You take them for high tides. But the lowest is at your hip, and every year is a little above the last, and no sea is as steady as that.
    After fourteen of them the marks stop rising. She has just gone over the top one, annually, until it shines.
*   [Stand against the post]
    You put your heels to the wood and a hand flat on your head, and turn round under it to look. She was half an inch out. It is not bad, for somebody working from one sight of you, in the dark, and whatever she could get out of the postman.
*   [Read the small writing]
    There is a word or two by each. <i>Will have lost a tooth. Will be reading. Will be needing boots.</i> By the top one: <i>Will be angry, if told.</i> And under that, in this year's pencil: <i>Tell anyway.</i>
    You did need boots, that year. A pair came, with no name.
*   [Hang your coat over them]
    There is a nail in just the right place. It is bent with use, and you understand that she could not always look at them either.
-   You cut some bread. You whistle while you do it, the one tune you have, which you have had as long as you have had anything. The sea comes in underneath, and tries the floor.
    -> knocking

=== knocking ===
You have just sat down when somebody knocks at the landward door: three raps, with the handle of an umbrella.
You are halfway there when somebody knocks at the seaward door, with the flat of a hand.
The windows show you nothing but fog, and your own face, wanting to be told what to do. You read the note again, both sides, in case there is a part about this. There is only the ring where the teapot stood.
Each door has a porch, and each porch has a rail, and a person might hold on to that for an hour or so. Whichever you choose, somebody is going to hear the other bar go up, and then hear it come down again.
- (between)
*   [Listen at the landward door]
    "I can see your light," says a woman's voice, "and I should like you to know that I am on the Harbour Board."
    Her teeth are chattering so hard that she has to say <i>Board</i> twice.
    -> between
*   [Listen at the seaward door]
    Nothing, for a while. Then, low down, as if she has sat on the step: "No hurry, keeper. If there's another, see to them."
    -> between
*   [Open both]
    You lift one bar an inch, and lean across to try the other. The whole house draws breath like a bottle about to be blown across.
    You put them back. Mrs Odell did not use capitals lightly.
    ~ courage--
    -> between
*   {cat_found} [Ask the cat]
    The cat sits down exactly halfway between them, and washes.
    -> between
+   [Unbar the seaward door] -> seaward
+   [Unbar the landward door] -> landward

=== landward ===
~ guest = "Maud"
~ outside = "Hester"
She comes in on a foot of water: fifty or so, in a good town coat, holding the ribs of an umbrella. It takes both of you to get the bar down. The sea leans on the other door, and the knocking there stops.
"Maud Garrow," she says. "I am expected on Sule. When is the next road?"
*   "Six in the morning."
    "That won't do," she says, and looks about for someone more senior.
*   "Sit down before you fall down."
    Nobody has given her an order in years. She sits, with something like relief.
    ~ trust++
-   She takes a letter from her glove. "My sister is dying. We have not spoken for thirty-one years, so there is a certain amount to get through."
    -> kettle

= secret
"There was a dance, on the mainland. Our brother Col was to walk home before the tide, and I was to go with him. But I had been asked for the last waltz." She straightens a rib of the umbrella. "So I put the hall clock back twenty minutes. And then I stayed anyway, and he went alone. By that clock."
"They found his cap. Hester looked at me across the funeral, just once, and then she could never look at me again. So I knew that she knew."
->->

=== seaward ===
~ guest = "Hester"
~ outside = "Maud"
She is sitting on the step with the sea in her lap, and you have to bring her in by the collar: fifty or so, in a man's oilskin, with a jar held above her head. You get the bar down. At the other door, the umbrella raps once more, and stops.
"Hester Garrow," she says. "You should have seen to the other."
*   "What's in the jar?"
    "Samphire. She used to like it." Hester sets it on the table, and turns the label to the front.
    ~ trust++
*   "You islanders know the tides. What were you thinking?"
    "That I'd be late," she says.
-   She has a letter in her boot. "My sister's dying, over in the town. I've not been off Sule in thirty-one years. I thought the road was shorter."
    -> kettle

= secret
"Our brother Col was walking home from a dance. There was fog, and it was my night to ring the island bell, so he'd have something to walk towards." She rubs her palm. "I was warm. I'd a book. I only shut my eyes."
"They found his cap. Maud looked at me across the funeral, just once, and then she went to the town and stayed. So I knew that she knew."
->->

=== kettle ===
There is a printed card over the stove, headed <i>Treatment of the Apparently Drowned</i>. Most of it needs a barrel. At the bottom Mrs Odell has added: <i>Or tea.</i>
*   [See to her boots first]
    {guest == "Maud":They are town boots, with eleven buttons each, and she looks at the ceiling throughout, as one does at the doctor's.|They are two sizes too big, and packed with newspaper. The newspaper is the mainland one. She has been taking it for years, it turns out, for the reports of the Harbour Board.} You empty them down a knothole, back where it came from.
*   [Put her in Mrs Odell's chair]
    It has been sat in so long, and so hard, that it will only let a person face one way: at the hatch in the roof. {guest} bears this for a minute, and then moves to the coal box.
-   You fill the kettle. You have your back to her, and you don't know that you are whistling until you hear how quiet she has gone.
    "That's <i>The Lass of Sule</i>," she says. "Only it goes down at the end. You went up."
*   "It has always gone up."
    "It has not. I only ever knew one person who thought so, and he couldn't be told." She is looking at you as if you were small print.
*   [Whistle it again, going down]
    You try. It is like trying to fold your arms the other way.
    "No," says {guest} quickly. "No. Leave it as it was."
-   "Who taught you?"
*   "Nobody. I came with it."
    You tell her what the orphanage told you: that you did not speak for a year, but that you whistled, mostly in the bath, and could not be got to stop until you were lifted out.
    "What year was that?" she says, and then, before you can work it out, "No. Never mind. It's a common enough tune."
*   "Who was it that couldn't be told?"
    "A boy," says {guest}. "He did it to keep people's spirits up. It was maddening." She finds something on her sleeve that needs a great deal of attention.
-   The kettle boils, and goes up at the end.
    {guest} spreads her letter on the lid of the stove to dry. It is one line long, and the sea has had most of that. She goes on smoothing it after it is flat.
    "I've been working out what to say," she says. "I had three miles to do it in. I'd got as far as <i>Well</i>."
*   "It's a good start."
    "It is, isn't it? It doesn't commit you." She tries it over once or twice, on different notes. One of them comes out so gently that she looks round to see who spoke.
*   "Try it on me. I'll be her."
    You fold your hands and do your best to look as if you were dying. {guest} takes a breath, and holds it, and studies you.
    {guest == "Maud":"No," she says. "You look as though you might accept something. She never would."|"No," she says. "She'd have started by now. You'd have to be telling me about my hair."}
*   "What if you're too late?"
    "Then I shan't have to say it." She turns the letter over, to do the other side. "I thought of that about the first milestone. I'm sorry to say it kept me going."
-   The tea is black and tastes of rope. Across the room, a thin sheet of water slides in under the barred door, and stops, and is drawn back again, like somebody thinking better of a note.
    -> by_the_stove

=== by_the_stove ===
{tide >= 28: -> the_other}
<- comforts(-> pause)
*   "Tell me about your sister."
    {guest == "Maud":
        "Hester? She gives things away. Her turn, her coat, the good half of anything. It is like being related to a draught." Maud sniffs. "She would stand outside a door all night sooner than put anybody out."
    - else:
        "Maud? She knocks as if she's come to read the meter." Hester nearly smiles. "She's frightened of everything, you know. It's why she's on so many committees."
    }
    You look at the other door.
    ~ known += sisters
    ~ trust++
*   {known ? forgery} [Show her the blotter]
    She holds it up to the lamp. "Twice," she says. "Why would it say it twice?"
    You watch her get there. Nobody is dying. Or nobody was, until two women set out on the same night from opposite ends of the same road.
    ~ known += sisters
    ~ trust++
*   (rebuffed) {trust < 2} "What happened thirty-one years ago?"
    "Weather," says {guest}, and shuts like a mussel.
*   {trust >= 2} "What happened thirty-one years ago?"[] you ask{rebuffed: again}.
    {guest == "Maud":
        -> landward.secret ->
    - else:
        -> seaward.secret ->
    }
    ~ known += her_secret
*   [Call through the other door]
    You shout that you are coming. After a long moment, something taps the wood. It is higher up than before: whoever it is has climbed onto the rail.
    ~ courage++
+   {known ? sisters} [There is no more time for talk] -> the_other
+   -> the_other
- (pause)
    -> water_rises(4) ->
    -> by_the_stove

// A thread: these join whatever else is on offer by the stove.
= comforts(-> back)
*   {pack ? blanket} [Give her the blanket]
    "I'm not cold," says {guest}, and disappears into it up to the eyes.
    ~ pack -= blanket
    ~ trust++
    -> back
*   {pack ? rum} [Pour her some rum]
    She reads the label. "Near enough," she says, and then makes you have one too.
    ~ pack -= rum
    ~ trust++
    ~ courage++
    -> back
*   {oil > 1} [Spare some lamp oil for the stove]
    The wet driftwood catches. Overhead, the light sinks a little. {guest} holds out her hands, and they slowly stop being fists.
    ~ oil--
    ~ trust++
    -> back

=== the_other ===
A wave goes under the house and lifts it like a hat. From beyond the barred door comes one word, in the voice people use when they think nobody can hear.
The word is "{guest}."
{guest} stands up. {known ? sisters:"I know," you say.|"That," she says, "is my sister," and you see that it has not been a night for coincidences.} She already has both hands under the bar.
*   [Let her open it] -> both_doors
*   "There's a hatch in the roof."
    {trust >= 2:
        She looks at you for the length of a wave, and takes her hands away.
    - else:
        She does not know you well enough to listen. You have to lift her off the bar, and it takes something out of you.
        ~ courage--
    }
    -> roof
*   [Hold the door shut, and ring the bell] -> vigil

=== roof ===
-> water_rises(4) ->
The wind takes the hatch out of your hand. {oil > 0:By the lamp you can see {outside}, eight feet down, standing on the rail with her arms round a leg of the porch.|The lamp has gone out. {outside} is somewhere below, in a noise like a train.}
{pack !? rope:
    There is a rope beside the cot, but it has to be found, and unhitched, and all the while the water is climbing.
    ~ pack += rope
    ~ courage--
    -> water_rises(4) ->
}
One of you must go down, and one must hold.
*   [Go down yourself]
    You tie the rope under your arms. It settles into two grooves that seem to have been waiting for it.
    * *     {known ? the_truth} "Take a turn round the chimney. Nobody can hold two."
            {guest} takes two turns, and a hitch.
            ~ courage += 2
    * *     "Don't let go."
            {trust >= 3:
                "I have never let go of anything in my life," says {guest}. "Ask my sister."
                ~ courage++
            - else:
                "No," says {guest}, not quite to you.
            }
    * *     [Say nothing, and step off]
    - -     The sea is so cold that it feels like being shouted at. You get an arm round {outside}. Then a wave closes over you both, and you remember this: the green, the roar, and a boy who stopped whistling to say <i>up you go, then</i>.
    {courage >= 4 and oil > 0: -> morning_room}
    -> swept
*   [Hold the rope for {guest}]
    She goes over the edge in her stockings. The rope runs, and stops, and then there are two on the end of it.
    * *     {known ? the_truth} [Take a turn round the chimney]
            You know what happens to a keeper who trusts her hands. The chimney takes the weight, and you take in the slack, an inch to a wave.
            -> morning_room
    * *     [Haul]
            {courage >= 5 and oil > 0:
                You leave a good deal of your palms on that rope. It comes up anyway.
                -> morning_room
            }
            You are not strong enough. Nobody is. You feel the rope begin to go, and then you feel it go light, because down there someone has understood the arithmetic.
            -> let_go

=== morning_room ===
-> water_rises(4) ->
You all come down through the hatch in one lump.
The Garrow sisters sit on either side of the stove, steaming. {pack ? blanket:There is one blanket, and each has now made the other take it twice.}
{cat_found:The cat, after some thought, lies down across one foot of each.}
"You don't look as if you're dying," says Maud.
"I can't help that," says Hester.
Then neither says anything. They have had a great deal of practice, and you can feel it starting to set.
- (silence)
*   {pack ? key and pack !? page} [See what the brass key opens]
    There is only one lock in the house, and it is on the tide clock.
    -> open_clock -> silence
*   {pack ? page} [Put the missing page on the table] -> ending_page
*   {known ? her_secret} "{guest}, tell her what you told me." -> ending_told
*   [Make tea, and leave them to it] -> ending_tea

=== ending_page ===
They read it with their heads together.
"<i>In good time</i>," says Maud. "He was in good time. But I put the clock back."
"<i>He needed no bell</i>," says Hester. "But I never rang."
"You never what?"
"What clock?"
It takes until four in the morning. There is shouting, and a jar of samphire is eaten with the fingers. Somewhere in it Hester asks what became of the child, and you find that you are looking at the stove, and that they are both looking at you.
"It goes up at the end," {guest} tells her sister.
"Well," says Maud at last, and does up your top button. "He would have wanted you to wear a vest."
At six the road comes up out of the sea. A small old woman is standing a long way off on it, with a suitcase, waiting to be told.
*   [Ring the bell for her]
    It is for anyone on the sands. The note was quite clear. After a time she picks up the suitcase, and starts towards the house.
*   [Open both doors]
    The tide is out, and it is allowed. The morning blows straight through. You put out a fourth cup, and let her take as long as she needs.
-   -> the_end("Low Water")

=== ending_told ===
She tells it to the stove. When she has finished, {outside} makes a noise like a hinge.
"But it was <i>me</i>," she says. "I thought you knew it was me."
And she will not say another word in front of a stranger. They go up to the loft. You hear the two voices, turn and turn about, each trying to take the whole of the blame and being made to share.
At six they leave by the same door. You never do hear what {outside} did. And neither of them asks what you keep asking, as you wind the locked clock: why should Mrs Odell be sorry?
-> the_end("Half Each")

=== ending_tea ===
They discuss the price of coal. They agree that the letters were a wicked trick. Once Hester says "Maud," and Maud says "Yes?" rather quickly, and Hester asks if there is any sugar.
At six they shake hands, and go out by different doors.
You write <i>Two saved</i> in the ledger. It is perfectly true. From the gable you can see them both for a long time, getting smaller, each turning to look back just when the other has stopped.
-> the_end("Two Saved")

=== swept ===
{oil > 0:You have the strength for one thing.|In the dark you cannot find the wall, and you have the strength for one thing.} You get the rope off yourself and onto her.
"Up you go, then," you say.
It is oddly quiet, afterwards. You have time to see two shapes on the roof become one shape, and to think that you have only been minding this for somebody, and it is good to have passed it on.
The sea puts you down on Sule at dawn, with three broken ribs. It is the second time it has turned you down. The sisters visit daily, and sit on opposite sides of the bed, and talk only to you.
It is a start. But you think, often, that with a steadier nerve and a fuller lamp you might have been there for the rest.
-> the_end("Returned with Thanks")

=== let_go ===
It is {outside} who comes up over the edge, with the rope tied round her in her sister's knot.
You ring until morning. She sits by the stove, and does not take off her boots.
"She said something, down there," says {outside}. "She said, <i>it was my fault about Col</i>. Why would she say that? It was mine."
{known ? her_secret:You could tell her. You do, in the end, and it is the right key, to a house that has been pulled down.|You don't know. You had her by your stove for an hour, and you did not find out.}
That evening you take a knife to the ledger, and find out how hard it is to cut a leaf neatly.
-> the_end("The Keeper's Hands")

=== vigil ===
You put your back against the bar. {guest} hits you, twice, and then takes the bell rope out of your hand and rings it herself.
There is a refuge post two hundred yards along the road. A person might reach it, with a light to see by and a bell to keep behind her.
*   [Tend the lamp]
    You tilt it to get the last of the oil to the wick.
    ~ oil++
*   [Take turns at the bell]
    You ring till your arms go dead, and she rings till hers do.
    ~ trust++
-   -> water_rises(4) ->
{oil >= 4:
    The lamp lasts. At first light there is something on top of the refuge post, like a large cross cormorant, and it is waving.
    {guest} is out of the door before the road is, up to her knees and running. You see them stop a yard apart. You see them stay that way.
    Whatever was said on the night, you were the one who kept the door shut, and they do not come back to tell you.
    -> the_end("By the Book")
}
At ten past three the lamp goes out.
{guest} rings on until the road comes up, empty in both directions. Then she thanks you for the use of your stove.
You kept every rule but the first. You keep thinking about the other door, and who you would have known by now if you had opened it.
-> the_end("One Door")

=== both_doors ===
The bar comes up, and the other door, with the whole sea behind it, does not wait to be asked.
Mrs Odell was right. The sea walks through, and takes the house with it.
What she did not know, never having tried, is that the house floats. You pass the night on the ridge of the roof with a Garrow on either side{nightfall.fetched: and the sheep in front}, going slowly north. They begin quarrelling off Sule Point, about who was supposed to be dying, and by sunrise have got back as far as a doll.
They never reach the thing itself. The ledger has gone to the bottom, and the tide clock{pack !? page:, with whatever was in it}. But they are holding hands across your knees, purely for safety.
-> the_end("Outward Bound")

=== the_end(name) ===
<h3>{name}</h3>
{ending_page:Of the eight endings, this is the one Mrs Odell hoped for.|This is one of eight endings. The tide goes back, and so can you.}
-> END
