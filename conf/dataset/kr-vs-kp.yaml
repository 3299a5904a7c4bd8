# 3,196 rows, 36 inputs. Credit: A. Shapiro, R. Holte; UCI.
_target_: leaffit.data.shipped.load
name: kr-vs-kp
task: classification
nominal: [bkblk, bknwy, bkon8, bkona, bkspr, bkxbq, bkxcr, bkxwp, blxwp, bxqsq, cntxt, dsopp, dwipd,
  hdchk, katri, mulch, qxmsq, r2ar8, reskd, reskr, rimmx, rkxwp, rxmsq, simpl, skach, skewr,
  skrxp, spcop, stlmt, thrsk, wkcti, wkna8, wknck, wkovl, wkpos, wtoeg]
openml_id: 3
