// A Dice Arena bot. README.md shows what a turn holds.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand"
	"os"
)

// decide returns a place in turn.Legal. This is the part to change.
// turn.State is the position, start.Seat is you, and turn.Events is what has just happened.
func decide(turn, start Message, rng *rand.Rand) int {
	if len(turn.Legal) > 1 {
		log.Printf("%s: %d choices", turn.State["phase"], len(turn.Legal)) // goes to the bot's log
	}
	if width, ok := start.Params["width"].(float64); ok && int(width) < len(turn.Legal) { // from bot.toml
		return rng.Intn(int(width))
	}
	return rng.Intn(len(turn.Legal))
}

// Object fits any game: its numbers are float64, and its lists are []any.
// Structs with your game's keys can take its place in Message.
type Object = map[string]any

// Message is a line from the arena.
type Message struct {
	Type string
	// Of "start":
	Seat   int
	Seed   int64
	Rules  Object
	Params Object
	// Of "turn":
	State  Object
	Legal  []Object
	Events []Object
	BankMs int `json:"bank_ms"`
}

// main speaks the protocol: one JSON object a line, in and out.
func main() {
	log.SetFlags(0)
	input := json.NewDecoder(os.Stdin)
	var start Message
	var rng *rand.Rand
	for {
		var message Message
		if err := input.Decode(&message); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		switch message.Type {
		case "start":
			start, rng = message, rand.New(rand.NewSource(message.Seed))
			fmt.Println(`{"ready": true}`)
		case "turn":
			fmt.Printf("{\"index\": %d}\n", decide(message, start, rng))
		}
	}
}
