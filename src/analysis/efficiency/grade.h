/* How good an efficiency is: good from 80%, as the POP method has it, and poor below 60%. */
#ifndef RANKFS_ANALYSIS_EFFICIENCY_GRADE_H
#define RANKFS_ANALYSIS_EFFICIENCY_GRADE_H

enum grade {
    GRADE_GOOD,
    GRADE_FAIR,
    GRADE_POOR
};

static inline enum grade grade_of(double efficiency)
{
    return efficiency >= 0.8 ? GRADE_GOOD : efficiency >= 0.6 ? GRADE_FAIR : GRADE_POOR;
}

#endif
