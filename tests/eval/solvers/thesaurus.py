"""The words that click-checkboxes-soft takes for similar, as MiniWoB++ (MIT licence) groups them."""

GROUPS = """
actual genuine real
adore favor like love
afraid fearful frightened panicked scared terrified
aged archaic old
amusing comical funny humorous laughable
angry furious irritated mad
answer reply response
appetizing delectable delicious savory
assassinate kill murder
automobile automobiles car cars vehicle vehicles
begin initiate launch start
big enormous gigantic huge large
brave courageous fearless
bunnies bunny rabbit rabbits
calm mild peaceful quiet serene
camouflage conceal hide
carve chop cut slice
cease end finish halt stop
cheerful delighted gleeful happy joyful
chubby fat fleshy plump
corrupt depraved evil immoral sinful wicked
crimson red scarlet vermillion
despise detest dislike hate loathe
dull dumb stupid unwise
erroneous incorrect mistaken wrong
fire fires flame flames
home homes house houses
keep maintain preserve retain sustain
little mini petite small tiny
miserable sad sorrowful tragic unhappy
odd peculiar strange unusual weird
pig pork swine
television televisions TV TVs
"""


def are_similar(one: str, other: str) -> bool:
    return one == other or any({one, other} <= set(group.split()) for group in GROUPS.splitlines())
