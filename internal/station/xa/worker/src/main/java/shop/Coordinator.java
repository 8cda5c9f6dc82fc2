package shop;

import com.arjuna.ats.arjuna.AtomicAction;
import com.arjuna.ats.arjuna.common.CoreEnvironmentBeanException;
import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.Uid;
import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.arjuna.common.recoveryPropertyManager;
import com.arjuna.ats.arjuna.exceptions.ObjectStoreException;
import com.arjuna.ats.arjuna.objectstore.ObjectStoreIterator;
import com.arjuna.ats.arjuna.objectstore.StoreManager;
import com.arjuna.ats.arjuna.recovery.RecoveryManager;
import com.arjuna.ats.internal.arjuna.recovery.AtomicActionRecoveryModule;
import com.arjuna.ats.internal.arjuna.utils.UuidProcessId;
import com.arjuna.ats.internal.jta.recovery.arjunacore.XARecoveryModule;
import com.arjuna.ats.internal.jta.resources.arjunacore.XAResourceRecord;
import com.arjuna.ats.internal.jta.resources.arjunacore.XAResourceRecordWrappingPlugin;
import com.arjuna.ats.jta.common.jtaPropertyManager;
import com.arjuna.ats.jta.recovery.XAResourceRecoveryHelper;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import jakarta.transaction.TransactionManager;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;

/** Narayana, with its log in the working folder, and with no port open. */
final class Coordinator {
  // Also how long Artemis holds an order whose worker died between its end() and its prepare().
  private static final int TIMEOUT_SECONDS = 20;
  private static final int MOST_SCANS = 4;

  Coordinator() throws CoreEnvironmentBeanException {
    var core = arjPropertyManager.getCoreEnvironmentBean();
    core.setNodeIdentifier(Lab.setting("NODE"));
    core.setProcessImplementationClassName(UuidProcessId.class.getName());
    var coordinator = arjPropertyManager.getCoordinatorEnvironmentBean();
    coordinator.setTransactionStatusManagerEnable(false);
    coordinator.setDefaultTimeout(TIMEOUT_SECONDS);
    BeanPopulator.getDefaultInstance(ObjectStoreEnvironmentBean.class).setObjectStoreDir("log");
    for (String store : List.of("communicationStore", "stateStore")) {
      BeanPopulator.getNamedInstance(ObjectStoreEnvironmentBean.class, store)
          .setObjectStoreDir("log");
    }

    var jta = jtaPropertyManager.getJTAEnvironmentBean();
    jta.setXaRecoveryNodes(List.of(Lab.setting("NODE")));
    jta.setXAResourceRecordWrappingPlugin(new ResourceNames());
    // The wait protects a transaction that is still running, and lab runs one process at a time.
    jta.setOrphanSafetyInterval(0);
    var recovery = recoveryPropertyManager.getRecoveryEnvironmentBean();
    recovery.setRecoveryBackoffPeriod(1);
    recovery.setExpiryScannerClassNames(List.of());
    recovery.setRecoveryModuleClassNames(
        List.of(AtomicActionRecoveryModule.class.getName(), XARecoveryModule.class.getName()));
  }

  TransactionManager manager() {
    return com.arjuna.ats.jta.TransactionManager.transactionManager();
  }

  /** The transactions that the log says to commit. */
  List<String> decisions() throws ObjectStoreException, IOException {
    var uids = new ArrayList<String>();
    var log = new ObjectStoreIterator(StoreManager.getRecoveryStore(), new AtomicAction().type());
    for (Uid uid = log.iterate(); uid.notEquals(Uid.nullUid()); uid = log.iterate()) {
      uids.add(HexFormat.of().formatHex(uid.getBytes()));
    }
    return uids;
  }

  /** Runs Narayana's recovery until nothing of this node is left, or that seems hopeless. */
  void recover(Resource broker, Resource database)
      throws ObjectStoreException, IOException, XAException {
    RecoveryManager recovery = RecoveryManager.manager(RecoveryManager.DIRECT_MANAGEMENT);
    XARecoveryModule.getRegisteredXARecoveryModule()
        .addXAResourceRecoveryHelper(
            new XAResourceRecoveryHelper() {
              @Override
              public boolean initialise(String properties) {
                return true;
              }

              @Override
              public XAResource[] getXAResources() {
                return new XAResource[] {broker, database};
              }
            });
    for (int scans = 0; scans < MOST_SCANS; scans++) {
      if (broker.prepared().isEmpty() && database.prepared().isEmpty() && decisions().isEmpty()) {
        return;
      }
      recovery.scan();
    }
  }

  /**
   * Puts each resource's name in the log. Recovery can then tell a branch that has committed, and
   * so is on no list, from one whose resource it has not reached.
   */
  private static final class ResourceNames implements XAResourceRecordWrappingPlugin {
    @Override
    public void transcribeWrapperData(XAResourceRecord record) {
      if (record.value() instanceof Resource resource) {
        record.setJndiName(resource.getJndiName());
      }
    }

    @Override
    public Integer getEISName(XAResource resource) {
      return 0;
    }

    @Override
    public String getEISName(Integer key) {
      return key.toString();
    }
  }
}
