// A Dice Arena bot. README.md shows what a turn holds, and json.hpp how to read it.
#include <algorithm>
#include <iostream>
#include <random>
#include <string>

#include "json.hpp"

// Returns a place in turn["legal"]. This is the part to change.
// turn["state"] is the position, and turn["events"] is what has just happened.
// start["seat"].integer() is you, and start["rules"] has the game's options.
std::size_t decide(const Json& turn, const Json& start, std::mt19937_64& rng) {
    const Json& state = turn["state"];
    const Json& legal = turn["legal"];
    if (legal.size() > 1) {
        std::cerr << state["phase"].text() << ": " << legal.size() << " choices\n";  // goes to the bot's log
    }
    const Json& width = start["params"]["width"];  // from bot.toml
    return rng() % (width.is_null() ? legal.size() : std::min<std::size_t>(width.integer(), legal.size()));
}

// The protocol: one JSON object a line, in and out. std::endl flushes each answer.
int main() {
    std::ios::sync_with_stdio(false);
    Json start;
    std::mt19937_64 rng;
    for (std::string line; std::getline(std::cin, line);) {
        const Json message = Json::parse(line);
        if (message["type"].text() == "start") {
            start = message;
            rng.seed(start["seed"].integer());
            std::cout << R"({"ready": true})" << std::endl;
        } else if (message["type"].text() == "turn") {
            const std::size_t index = decide(message, start, rng);
            std::cout << R"({"index": )" << index << "}" << std::endl;
        }
    }
}
