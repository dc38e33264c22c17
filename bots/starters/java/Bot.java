// A Dice Arena bot. README.md shows what a turn holds, and Json.java how to read it.
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;

public class Bot {
    /**
     * Returns a place in turn.get("legal"). This is the part to change.
     * turn.get("state") is the position, and turn.get("events") is what has just happened.
     * start.get("seat").integer() is you, and start.get("rules") has the game's options.
     */
    static int decide(Json turn, Json start, Random rng) {
        Json state = turn.get("state");
        List<Json> legal = turn.get("legal").items();
        if (legal.size() > 1) {
            System.err.println(state.get("phase").text() + ": " + legal.size() + " choices"); // the bot's log
        }
        Json width = start.get("params").get("width"); // from bot.toml
        return rng.nextInt(width.isNull() ? legal.size() : Math.min(width.integer(), legal.size()));
    }

    /** The protocol: one JSON object a line, in and out. println flushes each answer. */
    public static void main(String[] args) throws IOException {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var rng = new Random();
        Json start = null;
        for (String line; (line = input.readLine()) != null; ) {
            Json message = Json.parse(line);
            String type = message.get("type").text();
            if (type.equals("start")) {
                start = message;
                rng.setSeed((long) start.get("seed").number());
                System.out.println("{\"ready\": true}");
            } else if (type.equals("turn")) {
                System.out.println("{\"index\": " + decide(message, start, rng) + "}");
            }
        }
    }
}
