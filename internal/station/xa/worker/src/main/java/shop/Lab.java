package shop;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import javax.transaction.xa.Xid;

/** The link to the lab that started this process: settings come in, and reports go out. */
final class Lab {
  private static final int CRASH_EXIT_CODE = 17;
  private static final int UID_BYTES = 28;

  private Lab() {}

  static String setting(String name) {
    return System.getenv("LAB_XA_" + name);
  }

  static int number(String name) {
    return Integer.parseInt(setting(name));
  }

  /** Values are users' text. URL encoding keeps them on one ASCII line. */
  static void report(String name, Object... keysAndValues) {
    var line = new StringBuilder("\nacklab:" + name + "?");
    for (int i = 0; i < keysAndValues.length; i += 2) {
      if (keysAndValues[i + 1] != null) {
        String value = URLEncoder.encode(keysAndValues[i + 1].toString(), StandardCharsets.UTF_8);
        line.append(keysAndValues[i]).append('=').append(value).append('&');
      }
    }
    System.out.println(line);
    System.out.flush();
  }

  /** Dies as kill -9 would have it: nothing is closed, and no shutdown hook runs. */
  static void crash(String point) {
    report("CRASH", "point", point);
    Runtime.getRuntime().halt(CRASH_EXIT_CODE);
  }

  /** What all branches of one of Narayana's transactions, and its log, have in common. */
  static String uidOf(Xid xid) {
    return HexFormat.of().formatHex(xid.getGlobalTransactionId(), 0, UID_BYTES);
  }
}
