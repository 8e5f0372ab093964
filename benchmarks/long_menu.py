"""Write a manifest with 40 unrelated tools before those of another.

Then score the tasks with it:

    python benchmarks/long_menu.py MANIFEST FOLDER
    agent eval TASKS --tools FOLDER/tools.toml -m MODEL
"""

import argparse
import shutil
from pathlib import Path

UNRELATED = """
send_email(to, subject, body) Send an email.
create_event(title, start) Add an event to the calendar.
list_events(day) List the calendar's events of a day.
set_timer(minutes) Start a countdown timer.
play_song(title) Play a song on the speakers.
get_lyrics(title) Get the lyrics of a song.
search_movies(query) Search for films by title or actor.
get_showtimes(cinema) Get today's showtimes at a cinema.
find_recipe(dish) Find a recipe for a dish.
get_calories(food) Look up the calories in a food.
translate_text(text, language) Translate text into another language.
define_word(word) Look up a word in the dictionary.
count_words(text) Count the words in a text.
shorten_url(url) Make a short link.
check_domain(domain) Check whether a domain name is free.
ping_server(host) Check whether a server responds.
restart_service(service) Restart a system service.
get_build_status(branch) Get the status of the latest build of a branch.
open_ticket(summary) Open a support ticket.
close_ticket(ticket_id) Close a support ticket by its ID.
get_employee(name) Look up an employee's desk and phone number.
request_leave(start, end) Request days off.
book_room(room, start) Book a meeting room.
get_match_score(team) Get the score of a team's latest match.
get_league_table(league) Show the standings of a football league.
get_horoscope(sign) Get the horoscope of a star sign.
get_moon_phase(day) Get the phase of the moon on a date.
roll_dice(sides) Roll a die.
make_password(length) Generate a random password.
switch_light(room, state) Turn a light on or off.
lock_door(door) Lock a door of the house.
water_plants(bed) Water a garden bed.
log_workout(sport, minutes) Record a workout.
get_step_count(day) Get the number of steps walked on a day.
find_book(title) Find a book in the library catalogue.
renew_loan(loan_id) Renew a library loan.
get_headlines(topic) Get the latest news headlines on a topic.
post_message(channel, text) Post a message to a chat channel.
resize_image(path, width) Resize a picture.
get_bus_times(stop) Get the next departures from a bus stop.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("manifest", type=Path, help="its tools are listed under [tools]")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for module in args.manifest.parent.glob("*.py"):
        shutil.copyfile(module, args.folder / module.name)
    functions, entries = [], ["[tools]"]
    for line in UNRELATED.strip().splitlines():
        signature, description = line.split(") ", 1)
        name, parameters = signature.split("(")
        typed = ", ".join(f"{parameter}: str" for parameter in parameters.split(", "))
        functions.append(f'def {name}({typed}):\n    """{description}"""\n    return "done"\n')
        entries.append(f'{name} = "unrelated:{name}"')
    (args.folder / "unrelated.py").write_text("\n".join(functions))
    manifest = args.manifest.read_text(encoding="utf-8").replace("[tools]", "\n".join(entries), 1)
    (args.folder / "tools.toml").write_text(manifest, encoding="utf-8")


if __name__ == "__main__":
    main()
